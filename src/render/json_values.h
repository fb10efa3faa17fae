#pragma once

// Only for the files that write JSON: nlohmann's header is slow to compile.

#include <cmath>
#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "analysis/report.h"

namespace runmeter {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

inline Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

inline Json whole(std::optional<double> value) {
  if (!value || !(std::abs(*value) < 4e18)) return {};
  return ((static_cast<int64_t>(*value * 2) + 1) / 2);
}

/// Null for a job with no GPU.
Json gpu_json(const Report& report);
Json gpu_devices_json(const std::vector<GpuDeviceUse>& devices, bool of_job);

}  // namespace runmeter
