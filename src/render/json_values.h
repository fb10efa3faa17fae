#pragma once

// Only for the files that write JSON: nlohmann's header is slow to compile.

#include <cmath>
#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "analysis/report.h"
#include "base/units.h"
#include "render/json.h"

namespace runmeter {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

inline Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

inline Json whole(std::optional<double> value) {
  if (!value || !(std::abs(*value) < 4e18)) return {};
  return round_to_whole(*value);
}

inline Json time_or_null(int64_t unix_us) { return unix_us > 0 ? Json(format_utc(unix_us)) : Json(); }

std::string dump(const Json& json, JsonLayout layout);

Json report_json(const Report& report);
Json phases_json(const Report& report);
Json figures_json(const PastRun& run);
Json cloud_json(const Cloud& cloud);
Json cost_json(const std::optional<Cost>& cost);
void add_verdict(Json& json, const Verdict& verdict);

/// Null for a job with no GPU.
Json gpu_json(const Report& report);
Json gpu_devices_json(const std::vector<GpuDeviceUse>& devices, bool of_job);

}  // namespace runmeter
