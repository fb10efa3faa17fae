#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "gpu/nvml_api.h"
#include "model/gpu.h"

namespace runmeter {

/// The performance metrics of Hopper and later: exact means between two samples, and the only load figure of a slice.
class NvmlGpm {
 public:
  NvmlGpm(const nvml::Api& api, nvml::Handle card, std::optional<uint32_t> instance);

  /// Sets only what `reading` lacks.
  void fill(GpuReading& reading, int64_t now_us);

 private:
  bool prepare();

  const nvml::Api* api_;
  nvml::Handle card_;
  std::optional<uint32_t> instance_;
  std::array<nvml::Handle, 2> samples_{};
  std::optional<bool> supported_;
  std::optional<int64_t> earlier_us_;
};

}  // namespace runmeter
