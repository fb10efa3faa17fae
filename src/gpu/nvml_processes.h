#pragma once

#include <cstdint>
#include <vector>

#include "gpu/nvml_api.h"
#include "model/gpu.h"

namespace runmeter {

/// The processes on one device. Listing them is NVML's slowest query and holds a driver-wide lock, so the list is kept
/// while nothing suggests that it has changed.
class NvmlProcesses {
 public:
  NvmlProcesses(const nvml::Api& api, nvml::Handle device) : api_(&api), device_(device) {}

  /// `reading` has its utilization and memory already.
  void fill(GpuReading& reading);

 private:
  bool append(const nvml::ProcessList& list, bool through_mps);
  void add_utilization(std::vector<GpuProcess>& processes, bool busy);

  const nvml::Api* api_;
  nvml::Handle device_;
  std::vector<GpuProcess> listed_;
  bool known_ = false;
  int64_t polls_ = 0;
  std::optional<int64_t> memory_;
  bool busy_ = false;
  std::vector<nvml::ProcessSample> samples_;
  int64_t sampled_at_poll_ = 0;
  uint64_t last_sample_us_ = 0;
};

}  // namespace runmeter
