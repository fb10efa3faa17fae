#include "collect/gpu_meter.h"

#include <algorithm>

#include "base/units.h"

namespace runmeter {
namespace {

using enum GpuField;

constexpr std::array<std::pair<GpuField, Metric>, 11> kLevels = {{{utilization, Metric::device_utilization},
                                                                  {sm_active, Metric::device_sm_active},
                                                                  {sm_occupancy, Metric::device_sm_occupancy},
                                                                  {tensor_active, Metric::device_tensor_active},
                                                                  {memory_used, Metric::device_memory_used},
                                                                  {memory_total, Metric::device_memory_total},
                                                                  {power, Metric::device_power},
                                                                  {power_limit, Metric::device_power_limit},
                                                                  {temperature, Metric::device_temperature},
                                                                  {sm_clock, Metric::device_sm_clock},
                                                                  {memory_clock, Metric::device_memory_clock}}};

struct FlowFields {
  GpuField total;
  GpuField rate;
  Metric metric;
};

constexpr std::array<FlowFields, 5> kFlows = {
    {{energy, power, Metric::device_energy},
     {pcie_sent, pcie_sent_rate, Metric::device_pcie_sent},
     {pcie_received, pcie_received_rate, Metric::device_pcie_received},
     {nvlink_sent, nvlink_sent_rate, Metric::device_nvlink_sent},
     {nvlink_received, nvlink_received_rate, Metric::device_nvlink_received}}};

struct Cause {
  uint64_t bits;
  uint64_t unless_bits;
  std::optional<GpuField> total;
  Metric metric;
};

// Idling, application clocks, sync boost and the display are choices, not throttling. The hardware slowdown bit is also
// set when heat or the power brake caused it.
constexpr std::array<Cause, 4> kCauses = {{{0x4, 0, power_capped, Metric::device_power_capped},
                                           {0x60, 0, thermally_slowed, Metric::device_thermal},
                                           {0x8, 0xc0, std::nullopt, Metric::device_hardware_slowdown},
                                           {0x80, 0, std::nullopt, Metric::device_power_brake}}};

}  // namespace

void GpuMeter::Level::add(const std::optional<int64_t>& value, int64_t span_us) {
  if (!value) return;
  area += static_cast<double>(*value) * static_cast<double>(span_us);
  covered_us += span_us;
  last = value;
}

std::optional<int64_t> GpuMeter::Level::take_mean() {
  auto mean = std::exchange(last, std::nullopt);
  if (covered_us > 0) mean = round_to_whole(area / static_cast<double>(covered_us));
  area = 0;
  covered_us = 0;
  return mean;
}

double GpuMeter::Flow::add(const std::optional<int64_t>& total, const std::optional<int64_t>& rate, int64_t span_us) {
  if (!total && !rate) return 0;
  // If the total comes back later, what was integrated meanwhile must not be counted again.
  if (!total) driver = {};
  const double rise =
      total ? static_cast<double>(driver.advance(*total)) : static_cast<double>(rate.value_or(0)) * to_seconds(span_us);
  sum += rise;
  fresh = true;
  return rise;
}

void GpuMeter::add_span(int64_t until_us, const GpuReading& reading, const GpuShare& share) {
  const int64_t span_us = std::max<int64_t>(0, until_us - cursor_us_.value_or(until_us));
  cursor_us_ = std::max(until_us, cursor_us_.value_or(until_us));
  for (size_t index = 0; index < kLevels.size(); ++index)
    levels_.at(index).add(reading.get(kLevels.at(index).first), span_us);
  for (size_t index = 0; index < kFlows.size(); ++index) {
    flows_.at(index).add(reading.get(kFlows.at(index).total), reading.get(kFlows.at(index).rate), span_us);
  }
  add_throttling(reading, span_us);
  job_utilization_.add(share.utilization, span_us);
  job_memory_.add(share.memory_bytes, span_us);
  job_memory_peak_ = std::max(job_memory_peak_, share.memory_bytes);
}

void GpuMeter::add_throttling(const GpuReading& reading, int64_t span_us) {
  const auto& reasons = reading.get(throttle_reasons);
  std::optional<double> longest;
  for (size_t index = 0; index < kCauses.size(); ++index) {
    const auto& cause = kCauses.at(index);
    std::optional<int64_t> rate;
    if (reasons) {
      const auto bits = static_cast<uint64_t>(*reasons);
      rate = (bits & cause.bits) != 0 && (bits & cause.unless_bits) == 0 ? kSecond : 0;
    }
    auto total = cause.total ? reading.get(*cause.total) : std::nullopt;
    if (total == 0 && rate) total.reset();  // Some drivers offer the total and never advance it.
    if (total || rate) longest = std::max(longest.value_or(0), causes_.at(index).add(total, rate, span_us));
  }
  if (!longest) return;
  throttled_.sum += *longest;
  throttled_.fresh = true;
}

std::optional<int64_t> GpuMeter::emit(Readings& readings, const std::string& device, bool reports_xids) {
  const auto emit_flow = [&](Metric metric, Flow& flow) {
    if (!std::exchange(flow.fresh, false)) return;
    readings.set(metric, device, flow.column, static_cast<int64_t>(std::min(flow.sum, 0x1p62)));
  };
  for (size_t index = 0; index < kLevels.size(); ++index) {
    auto& level = levels_.at(index);
    readings.set(kLevels.at(index).second, device, level.column, level.take_mean());
  }
  for (size_t index = 0; index < kFlows.size(); ++index) emit_flow(kFlows.at(index).metric, flows_.at(index));
  for (size_t index = 0; index < kCauses.size(); ++index) emit_flow(kCauses.at(index).metric, causes_.at(index));
  emit_flow(Metric::device_throttled, throttled_);
  if (reports_xids || xids_ > 0) readings.set(Metric::device_xids, device, xid_column_, xids_);
  if (rejected_ > 0) readings.set(Metric::device_rejected, device, rejected_column_, rejected_);

  const auto job_utilization = job_utilization_.take_mean();
  readings.set(Metric::gpu_utilization, device, job_utilization_.column, job_utilization);
  readings.set(Metric::gpu_memory, device, job_memory_.column, job_memory_.take_mean());
  readings.set(Metric::gpu_memory_peak, device, peak_column_, std::exchange(job_memory_peak_, std::nullopt));
  return job_utilization;
}

}  // namespace runmeter
