#include "render/json_values.h"
#include "render/words.h"

namespace runmeter {
namespace {

Json by_cause(const ThrottledBy& shares) {
  Json json;
  for (size_t cause = 0; cause < shares.size(); ++cause) {
    json[name_of(static_cast<ThrottleCause>(cause))] = or_null(shares.at(cause));
  }
  return json;
}

Json device_json(const GpuDeviceUse& use, bool of_job) {
  const auto& device = use.device;
  const auto& memory = of_job ? use.memory : use.whole_memory;
  Json json = {{"id", device.id},
               {"card_id", text_or_null(device.card_id)},
               {"index", or_null(device.index)},
               {"name", text_or_null(device.name)},
               {"vendor", device.vendor},
               {"source", device.source},
               {"unified_memory", device.unified},
               {"held_by", device.holding == Holding::none ? Json() : Json(name_of(device.holding))},
               {"utilization", or_null((of_job ? use.utilization : use.whole_utilization).mean)},
               {"sm_active", or_null(use.sm_active)},
               {"sm_occupancy", or_null(use.sm_occupancy)},
               {"tensor_active", or_null(use.tensor_active)},
               {"memory_used_bytes", whole(memory.peak)},
               {"memory_mean_bytes", whole(memory.mean)},
               {"memory_total_bytes", whole(use.memory_total_bytes)},
               {"power_watts", or_null(use.power.mean)},
               {"power_limit_watts", or_null(use.power_limit_watts)},
               {"energy_joules", or_null(use.energy_joules)},
               {"temperature_celsius", or_null(use.temperature.mean)},
               {"temperature_peak_celsius", or_null(use.temperature.peak)},
               {"sm_clock_mhz", whole(use.sm_clock_mhz)},
               {"memory_clock_mhz", whole(use.memory_clock_mhz)},
               {"pcie_sent_bytes", whole(use.pcie_sent.total)},
               {"pcie_received_bytes", whole(use.pcie_received.total)},
               {"nvlink_sent_bytes", whole(use.nvlink_sent.total)},
               {"nvlink_received_bytes", whole(use.nvlink_received.total)},
               {"throttled_fraction", or_null(use.throttled_fraction)},
               {"throttled_by", by_cause(use.throttled_by)},
               {"xid_errors", whole(use.xid_errors)},
               {"rejected_readings", whole(use.rejected_readings)}};
  if (of_job)
    json.update({{"device_wide", device.device_wide}, {"shared", device.shared}, {"guessed", device.ambiguous}});
  return json;
}

}  // namespace

Json gpu_devices_json(const std::vector<GpuDeviceUse>& devices, bool of_job) {
  auto list = Json::array();
  for (const auto& use : devices) list.push_back(device_json(use, of_job));
  return list;
}

Json gpu_json(const Report& report) {
  if (!report.gpu) return {};
  const auto& gpu = *report.gpu;
  return {{"devices", gpu.devices.size()},
          {"devices_in_use", or_null(gpu.in_use)},
          {"usage_mean", or_null(gpu.usage.mean)},
          {"usage_peak", or_null(gpu.usage.peak)},
          {"device_wide", gpu.device_wide},
          {"utilization", or_null(gpu.utilization)},
          {"sm_occupancy", or_null(gpu.sm_occupancy)},
          {"tensor_active", or_null(gpu.tensor_active)},
          {"memory_used_bytes", whole(gpu.memory.peak)},
          {"memory_mean_bytes", whole(gpu.memory.mean)},
          {"memory_total_bytes", whole(gpu.memory_total_bytes)},
          {"power_watts", or_null(gpu.power.mean)},
          {"energy_joules", or_null(gpu.energy_joules)},
          {"temperature_celsius", or_null(gpu.temperature_celsius)},
          {"throttled_fraction", or_null(gpu.throttled_fraction)},
          {"throttle_cause", gpu.throttle_cause ? Json(name_of(*gpu.throttle_cause)) : Json()},
          {"throttled_by", by_cause(gpu.throttled_by)},
          {"xid_errors", whole(gpu.xid_errors)},
          {"problem", or_null(report.gpu_problem)}};
}

}  // namespace runmeter
