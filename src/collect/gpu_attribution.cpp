#include "collect/gpu_attribution.h"

#include <algorithm>

#include "base/units.h"

namespace runmeter {
namespace {

/// More than any driver keeps for itself.
constexpr int64_t kMoreThanReserve = kGiB;

void add_if_known(std::optional<int64_t>& sum, const std::optional<int64_t>& part) {
  sum = sum && part ? std::optional(*sum + *part) : std::nullopt;
}

}  // namespace

GpuShare whole_device(const GpuReading& reading) {
  return {.utilization = reading.get(GpuField::utilization),
          .memory_bytes = reading.get(GpuField::memory_used),
          .device_wide = true};
}

GpuShare attribute_by_process(const GpuReading& reading, const std::function<bool(int64_t pid)>& is_ours,
                              bool was_present) {
  const auto whole = whole_device(reading);
  GpuShare share{.utilization = 0, .memory_bytes = 0};
  for (const auto& process : reading.processes) {
    if (!is_ours(process.pid)) {
      share.neighbours = true;
      continue;
    }
    share.present = true;
    add_if_known(share.memory_bytes, process.memory_bytes);
    add_if_known(share.utilization, process.through_mps ? std::nullopt : process.utilization);
  }

  if (reading.processes.empty() && (whole.utilization > 0 || whole.memory_bytes > kMoreThanReserve)) {
    // Either our process has just left, or the driver does not list whoever is at work.
    if (!was_present) return whole;
    share.utilization = whole.utilization;
  }
  const bool unaccounted =
      whole.utilization > kWhole / 20 &&
      std::ranges::none_of(reading.processes, [](auto& process) { return process.utilization > 0; });
  if (share.present && unaccounted) share.utilization.reset();
  if (share.present && (!share.neighbours || !share.utilization)) {
    share.device_wide = share.neighbours && whole.utilization > 0;
    share.utilization = whole.utilization;
  }
  if (!share.memory_bytes) {
    share.device_wide = share.device_wide || share.neighbours;
    share.memory_bytes = whole.memory_bytes;
  }
  share.utilization = std::min(share.utilization, whole.utilization);  // Unknown if the device's is.
  return share;
}

}  // namespace runmeter
