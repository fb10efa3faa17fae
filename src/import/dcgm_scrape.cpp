#include "import/dcgm_scrape.h"

#include <algorithm>
#include <array>
#include <deque>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "import/prometheus_text.h"

namespace runmeter {
namespace {

using enum GpuField;

constexpr double kUsualRefreshSeconds = 30;
/// A live card's energy total moves at every refresh.
constexpr int64_t kStaleAfter = 150 * kSecond;
constexpr size_t kLongestLabel = 256;
constexpr size_t kMostOwners = 64;
constexpr int64_t kMostXidsAtOnce = 100;

/// Values that are combined into fields, or are no field at all.
enum class Part : uint8_t { field, engine_active, free, reserved, energy, xid, xid_count };

struct Family {
  std::string_view names;  // in lower case, after "dcgm_" and any "fi_"
  Part part;
  GpuField field{};
  double scale = 1;
  bool of_card = false;  // Each slice repeats its card's.
};

constexpr std::array<Family, 24> kFamilies = {{
    {"dev_gpu_util dev_gpu_util_ratio gpu_utilization", Part::field, utilization, kWhole / 100.0},
    {"prof_gr_engine_active prof_gr_engine_util_ratio", Part::engine_active, utilization, kWhole},
    {"prof_sm_active prof_sm_util_ratio", Part::field, sm_active, kWhole},
    {"prof_sm_occupancy prof_sm_occupancy_ratio", Part::field, sm_occupancy, kWhole},
    {"prof_pipe_tensor_active prof_tensor_util_ratio", Part::field, tensor_active, kWhole},
    {"dev_fb_used fb_used", Part::field, memory_used, kMiB},
    {"dev_fb_total", Part::field, memory_total, kMiB},
    {"dev_fb_free fb_free", Part::free, memory_total, kMiB},
    {"dev_fb_reserved", Part::reserved, memory_used, kMiB},
    {"dev_power_usage dev_board_power_watts power_usage", Part::field, power, 1000, true},
    {"dev_enforced_power_limit dev_power_mgmt_limit", Part::field, power_limit, 1000, true},
    {"dev_total_energy_consumption total_energy_consumption", Part::energy, energy, 1, true},
    {"dev_gpu_temp dev_gpu_temp_celsius gpu_temp", Part::field, temperature, 1000, true},
    {"dev_sm_clock sm_clock", Part::field, sm_clock, 1, true},
    {"dev_mem_clock memory_clock", Part::field, memory_clock, 1, true},
    {"dev_clocks_event_reasons dev_clock_throttle_reasons", Part::field, throttle_reasons, 1, true},
    {"dev_power_violation power_violation", Part::field, power_capped, 1e-3, true},
    {"dev_thermal_violation thermal_violation", Part::field, thermally_slowed, 1e-3, true},
    {"prof_pcie_tx_bytes", Part::field, pcie_sent_rate},
    {"prof_pcie_rx_bytes", Part::field, pcie_received_rate},
    {"prof_nvlink_tx_bytes", Part::field, nvlink_sent_rate},
    {"prof_nvlink_rx_bytes", Part::field, nvlink_received_rate},
    {"dev_xid_errors dev_xid_error xid_errors", Part::xid, {}, 1, true},
    {"exp_xid_errors_count exp_xid_errors_total", Part::xid_count, {}, 1, true},
}};

const Family* find_family(std::string_view metric) {
  static const auto by_name = [] {
    std::map<std::string_view, const Family*> table;
    for (const auto& family : kFamilies) {
      for (const auto name : split(family.names, ' ')) table[name] = &family;
    }
    return table;
  }();
  const auto lower = to_lower(metric.substr(0, kLongestLabel));
  std::string_view name = lower;
  if (!name.starts_with("dcgm_")) return nullptr;
  name.remove_prefix(name.starts_with("dcgm_fi_") ? 8 : 5);
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

struct Scraped {
  GpuIdentity identity;
  GpuReading reading;
  GpuReading parts;  // engine activity as utilization, free memory as total, reserved as used
  DcgmScrapes::Extras extras;
  std::map<std::string_view, GpuReading> by_pod;

  static void add_owner(std::vector<std::string>& owners, std::string_view owner) {
    if (owner.empty() || owners.size() >= kMostOwners || std::ranges::count(owners, owner) > 0) return;
    owners.emplace_back(owner.substr(0, kLongestLabel));
  }

  void take(const Family& family, const PrometheusSample& sample, double value) {
    const auto code = static_cast<int64_t>(std::clamp(value, -1.0, 1e9));
    switch (family.part) {
      case Part::field:
        take_field(family, value, sample.label({"exported_pod", "pod", "pod_name"}));
        return;
      case Part::energy:
        // It moves in steps of 30 s, which would be most of a short job. Power is integrated instead.
        if (value > 0 && value < 0x1p62) extras.energy = value;
        return;
      case Part::xid:
        if (code >= 0 && code < 1000) extras.latest_xid = code;
        return;
      case Part::xid_count:
        extras.counts_xids = true;
        if (const auto xid = parse_count(sample.label({"xid"})); xid && *xid > 0 && *xid < 1000) {
          extras.xid_counts[*xid] = std::max(extras.xid_counts[*xid], code);
        }
        return;
      default:
        parts.set(family.field, value, family.scale);
    }
  }

  /// A device's rows repeat for each job, pod or spelling. Only load and memory can be each pod's own.
  void take_field(const Family& family, double value, std::string_view pod) {
    if (!reading.get(family.field)) reading.set(family.field, value, family.scale);
    if (pod.empty() || (family.field != utilization && family.field != memory_used) || by_pod.size() >= kMostOwners)
      return;
    by_pod[pod].set(family.field, value, family.scale);
  }

  /// Rows that are all alike are copies of the card's.
  void add_up_pods(GpuField field, int64_t most) {
    int64_t sum = 0;
    bool alike = true;
    for (const auto& [pod, part] : by_pod) {
      sum += part.get(field).value_or(0);
      alike = alike && (!part.get(field) || part.get(field) == reading.get(field));
    }
    if (!alike) reading.set(field, static_cast<double>(std::min(sum, most)));
  }

  void combine_parts() {
    add_up_pods(utilization, kWhole);
    add_up_pods(memory_used, INT64_MAX);
    reading.rejected += parts.rejected;
    auto& load = reading.values[static_cast<size_t>(utilization)];
    if (!load) load = parts.get(utilization);
    const auto& used = reading.get(memory_used);
    const auto& free = parts.get(memory_total);
    if (reading.get(memory_total) || !used || !free) return;
    reading.set(memory_total, static_cast<double>(*used + *free + parts.get(memory_used).value_or(0)));
  }
};

class Scrape {
 public:
  void take(const Family& family, const PrometheusSample& sample) {
    auto* card = find_card(sample);
    if (card == nullptr) return;
    auto* device = card;
    if (const auto instance = parse_count(sample.label({"GPU_I_ID"}))) {
      auto slice = card->identity;
      slice.id = format("{}/{}", card->identity.id, *instance);
      slice.card_id = card->identity.id;
      slice.name = trim(format("{} MIG {}", slice.name, sample.label({"GPU_I_PROFILE"}).substr(0, kLongestLabel)));
      slice.pods = slice.batch_jobs = {};
      device = find_or_add(slice.id, [&] { return slice; });
      if (device == nullptr) return;
    }
    Scraped::add_owner(device->identity.pods, sample.label({"exported_pod", "pod", "pod_name"}));
    Scraped::add_owner(device->identity.batch_jobs, sample.label({"hpc_job", "jobid"}));
    auto* owner = family.of_card ? card : device;
    if (sample.value) {
      owner->take(family, sample, *sample.value);
    } else {
      ++owner->reading.rejected;
    }
  }

  std::deque<Scraped> devices;

 private:
  Scraped* find_or_add(std::string_view id, const auto& describe) {
    for (auto& device : devices) {
      if (device.identity.id == id) return &device;
    }
    return devices.size() < kMaxGpuDevices ? &devices.emplace_back(Scraped{.identity = describe()}) : nullptr;
  }

  Scraped* find_card(const PrometheusSample& sample) {
    const auto uuid = sample.label({"UUID", "uuid", "gpu_uuid"}).substr(0, kLongestLabel);
    const auto index = parse_count(sample.label({"gpu"}));
    if ((uuid.empty() && !index) || !sample.label({"nvlink", "nvswitch"}).empty()) return nullptr;
    const auto id = uuid.empty() ? format("nvidia-{}", index.value_or(0)) : std::string(uuid);
    return find_or_add(id, [&] {
      // The "device" label is made from the index, and need not name the real node.
      const auto minor = parse_count(sample.label({"DCGM_FI_DEV_MINOR_NUMBER"}));
      return GpuIdentity{.id = id,
                         .name = std::string(sample.label({"modelName", "model_name"}).substr(0, kLongestLabel)),
                         .vendor = "nvidia",
                         .index = index,
                         .node = minor ? format("/dev/nvidia{}", *minor) : ""};
    });
  }
};

}  // namespace

GpuPoll DcgmScrapes::read(std::string_view text, int64_t now_us) {
  Scrape scrape;
  PrometheusSample sample;
  std::string_view family_name;
  const Family* family = nullptr;
  while (!text.empty()) {
    // A family's lines come together, and most families are not wanted.
    const auto line = trim(take_line(text));
    const auto name = line.substr(0, line.find_first_of("{ \t"));
    if (name != family_name) family = find_family(family_name = name);
    if (family != nullptr && parse_prometheus_line(line, sample)) scrape.take(*family, sample);
  }

  GpuPoll poll{.monotonic_us = now_us};
  if (scrape.devices.empty()) poll.problem = "the answer holds no DCGM metrics";
  if (by_device_.size() > 4 * kMaxGpuDevices) by_device_.clear();
  for (auto& device : scrape.devices) {
    device.combine_parts();
    device.identity.reports_xids = device.extras.latest_xid || device.extras.counts_xids;
    follow(device.identity, device.reading, std::move(device.extras), poll);
    poll.devices.push_back(std::move(device.identity));
    poll.readings.push_back(std::move(device.reading));
  }
  return poll;
}

void DcgmScrapes::follow(const GpuIdentity& device, GpuReading& reading, Extras now, GpuPoll& poll) {
  // What the first scrape shows happened at some unknown time before the job.
  auto& memory = by_device_.try_emplace(device.id, Memory{now, poll.monotonic_us, poll.monotonic_us}).first->second;
  auto& before = memory.extras;
  if (now.counts_xids) {
    for (const auto& [code, count] : now.xid_counts) {
      const int64_t fresh = std::clamp<int64_t>(count - before.xid_counts[code], 0, kMostXidsAtOnce);
      poll.xids.insert(poll.xids.end(), fresh, {.device_id = device.id, .code = code});
    }
  } else if (now.latest_xid && *now.latest_xid > 0 && now.latest_xid != before.latest_xid) {
    poll.xids.push_back({.device_id = device.id, .code = *now.latest_xid});
  }
  if (!now.latest_xid) now.latest_xid = before.latest_xid;
  if (!now.counts_xids) now.xid_counts = before.xid_counts;

  // The first step of a total covers a whole refresh, most of which may lie before the job.
  for (const auto field : {power_capped, thermally_slowed}) {
    auto& total = reading.values[static_cast<size_t>(field)];
    if (!total) continue;
    auto& [first, before_job] = memory.totals.try_emplace(field, FirstStep{*total}).first->second;
    if (!before_job && *total > first) {
      const double early =
          std::max(0.0, 1 - (to_seconds(poll.monotonic_us - memory.first_seen_us) / kUsualRefreshSeconds));
      before_job = static_cast<int64_t>(static_cast<double>(*total - first) * early);
    }
    total = std::max<int64_t>(0, *total - before_job.value_or(0));
  }

  if (!now.energy || now.energy != before.energy) memory.energy_moved_us = poll.monotonic_us;
  if (poll.monotonic_us - memory.energy_moved_us > kStaleAfter)
    reading = {.failure = "the exporter repeats old values"};
  before = std::move(now);
}

}  // namespace runmeter
