#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "model/gpu.h"

namespace runmeter {

/// The job's part of one device at one poll.
struct GpuShare {
  std::optional<int64_t> utilization;
  std::optional<int64_t> memory_bytes;
  bool present = false;      // a process of the job is on it
  bool neighbours = false;   // some other process is
  bool device_wide = false;  // the figures are the whole device's, because they could not be split
};

/// The whole device's figures, for where process ids cannot be trusted.
GpuShare whole_device(const GpuReading& reading);

/// `was_present` says that the job was on the device at the previous poll.
GpuShare attribute_by_process(const GpuReading& reading, const std::function<bool(int64_t pid)>& is_ours,
                              bool was_present);

}  // namespace runmeter
