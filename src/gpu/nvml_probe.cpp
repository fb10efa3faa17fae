#include "gpu/nvml_probe.h"

#include <algorithm>
#include <span>

#include "base/units.h"
#include "gpu/nvml_gpm.h"
#include "gpu/nvml_processes.h"
#include "os/clock.h"

namespace runmeter {
namespace {

using enum GpuField;
using nvml::kSuccess;

struct Total {
  uint32_t id;
  uint32_t scope;
  GpuField field;
  double scale;
};

constexpr std::array<Total, 6> kTotals = {{{nvml::kFieldPowerCapped, 0, power_capped, 1e-3},
                                           {nvml::kFieldThermal, 0, thermally_slowed, 1e-3},
                                           {nvml::kFieldNvlinkSent, nvml::kAll, nvlink_sent, kKiB},
                                           {nvml::kFieldNvlinkReceived, nvml::kAll, nvlink_received, kKiB},
                                           {nvml::kFieldPcieSent, 0, pcie_sent, 1},
                                           {nvml::kFieldPcieReceived, 0, pcie_received, 1}}};

/// The energy counter moves in steps, so over less than this it gives a poor mean.
constexpr int64_t kShortestEnergySpan = 500 * kMillisecond;
/// The query of last resort for PCIe blocks for 20 ms in each direction, so the cards take turns.
constexpr int64_t kPollsPerPcieQuery = 10;

class NvmlProbe final : public GpuProbe {
 public:
  NvmlProbe(const nvml::Api& api, NvmlDevice device)
      : api_(api),
        device_(std::move(device)),
        processes_(api, device_.handle),
        gpm_(api, device_.card, device_.instance) {}

  [[nodiscard]] GpuIdentity identity() const override { return device_.identity; }
  [[nodiscard]] bool wants_glances() const override { return has_utilization_ && !has_buffer_ && load_.wanted(); }
  void glance() override { static_cast<void>(glance_at_utilization()); }

  GpuReading read(int64_t now_us) override {
    if (device_.handle == nullptr) return {.failure = "a call to its driver has not returned"};
    GpuReading reading;
    const auto status = device_.instance ? kSuccess : read_utilization(reading);
    const auto memory_status = read_memory(reading);
    for (const auto answer : {status, memory_status}) {
      if (nvml::is_fault(answer)) return {.failure = nvml::explain(answer)};
    }
    gpm_.fill(reading, now_us);
    processes_.fill(reading);
    if (device_.identity.unified) count_unified_memory(reading);
    if (!device_.instance) {
      read_card(reading);
      read_totals(reading);
      read_pcie_rates(reading);
    }
    ++polls_;
    return reading;
  }

 private:
  nvml::Status glance_at_utilization() {
    nvml::Utilization rates{};
    const auto status = api_.utilization(device_.handle, &rates);
    has_utilization_ = status == kSuccess;
    if (has_utilization_) load_.add(rates.gpu);
    return status;
  }

  /// False if the driver has buffered nothing new.
  bool add_buffered_utilization() {
    std::array<nvml::BufferedSample, 256> samples;
    uint32_t type = 0;
    uint32_t count = samples.size();
    const auto status =
        api_.samples(device_.handle, nvml::kUtilizationSamples, last_sample_us_, &type, &count, samples.data());
    has_buffer_ = status == kSuccess || (has_buffer_ && status == nvml::kNotFound);
    if (status != kSuccess || count > samples.size()) return false;
    // The first batch is from before the job.
    const uint64_t seen_us = last_sample_us_;
    bool added = false;
    for (const auto& sample : std::span(samples).first(count)) {
      last_sample_us_ = std::max(last_sample_us_, sample.time_us);
      if (seen_us == 0 || sample.time_us <= seen_us) continue;
      load_.add(sample.value);
      added = true;
    }
    return added;
  }

  nvml::Status read_utilization(GpuReading& reading) {
    const auto status = add_buffered_utilization() ? kSuccess : glance_at_utilization();
    load_.move_into(reading);
    return status;
  }

  nvml::Status read_memory(GpuReading& reading) const {
    if (device_.identity.unified) return kSuccess;
    nvml::MemoryV2 memory{.version = nvml::versioned<nvml::MemoryV2>(2)};
    auto status = api_.memory_v2(device_.handle, &memory);
    if (status != kSuccess) {
      nvml::Memory old{};
      status = api_.memory(device_.handle, &old);
      memory = {.total = old.total, .used = old.used};
    }
    if (status != kSuccess) return status;
    reading.set(memory_used, static_cast<double>(memory.used));
    reading.set(memory_total, static_cast<double>(memory.total));
    return status;
  }

  static void count_unified_memory(GpuReading& reading) {
    int64_t sum = 0;
    for (const auto& process : reading.processes) {
      if (!process.memory_bytes) return;
      sum += *process.memory_bytes;
    }
    if (reading.lists_processes) reading.set(memory_used, static_cast<double>(sum));
  }

  template <class Value, class... Arguments>
  bool query(GpuReading& reading, GpuField field, const auto& function, Arguments... arguments) const {
    Value value{};
    if (function(device_.handle, arguments..., &value) != kSuccess) return false;
    reading.set(field, static_cast<double>(value), field == temperature ? 1000 : 1);
    return true;
  }

  void read_card(GpuReading& reading) {
    query<uint32_t>(reading, power_limit, api_.power_limit);
    query<uint32_t>(reading, sm_clock, api_.clock, nvml::kSmClock);
    query<uint32_t>(reading, memory_clock, api_.clock, nvml::kMemoryClock);
    query<uint64_t>(reading, throttle_reasons, api_.throttle_reasons);
    nvml::Temperature heat{.version = nvml::versioned<nvml::Temperature>(1)};
    if (api_.temperature_v(device_.handle, &heat) == kSuccess) {
      reading.set(temperature, heat.celsius, 1000);
    } else {
      query<uint32_t>(reading, temperature, api_.temperature, 0U);
    }

    query<uint64_t>(reading, energy, api_.energy);
    const int64_t now_us = system_clock().monotonic_us();
    const auto before = std::exchange(energy_, reading.get(energy));
    const int64_t span_us = now_us - std::exchange(energy_read_us_, now_us);
    if (before && energy_ && *energy_ > *before && span_us >= kShortestEnergySpan) {
      reading.set(power, static_cast<double>(*energy_ - *before) / to_seconds(span_us));
    } else {
      query<uint32_t>(reading, power, api_.power);
    }
  }

  void read_totals(GpuReading& reading) const {
    std::array<nvml::FieldValue, kTotals.size()> values{};
    for (size_t index = 0; index < values.size(); ++index) {
      values.at(index) = {
          .field = kTotals.at(index).id, .scope = kTotals.at(index).scope, .status = nvml::kNotSupported};
    }
    if (api_.field_values(device_.handle, values.size(), values.data()) != kSuccess) return;
    for (size_t index = 0; index < values.size(); ++index) {
      // A total of 32 bits could wrap several times between polls.
      const auto& value = values.at(index);
      if (value.status != kSuccess || value.type < 2 || value.type > 4) continue;
      // The PCIe totals are documented to wrap, and not at what.
      if (kTotals.at(index).id >= nvml::kFieldPcieSent && reading.get(pcie_sent_rate)) continue;
      reading.set(kTotals.at(index).field, static_cast<double>(value.value), kTotals.at(index).scale);
    }
  }

  void read_pcie_rates(GpuReading& reading) {
    if (reading.get(pcie_sent) || reading.get(pcie_sent_rate) || polls_ == 0) return;
    for (uint32_t direction = 0; direction < 2; ++direction) {
      auto& kept = pcie_kb_per_s_.at(direction);
      if ((polls_ + device_.identity.index.value_or(0)) % kPollsPerPcieQuery == 1) {
        uint32_t rate = 0;
        kept = api_.pcie_throughput(device_.handle, direction, &rate) == kSuccess ? std::optional(rate) : std::nullopt;
      }
      if (kept) reading.set(direction == 0 ? pcie_sent_rate : pcie_received_rate, *kept, kKiB);
    }
  }

  const nvml::Api& api_;
  NvmlDevice device_;
  NvmlProcesses processes_;
  NvmlGpm gpm_;
  Glances load_;
  bool has_utilization_ = false;
  bool has_buffer_ = false;
  uint64_t last_sample_us_ = 0;
  int64_t polls_ = 0;
  std::optional<int64_t> energy_;
  int64_t energy_read_us_ = 0;
  std::array<std::optional<uint32_t>, 2> pcie_kb_per_s_;
};

}  // namespace

std::unique_ptr<GpuProbe> make_nvml_probe(const nvml::Api& api, NvmlDevice device) {
  return std::make_unique<NvmlProbe>(api, std::move(device));
}

}  // namespace runmeter
