#include "analysis/thresholds.h"

#include <algorithm>
#include <array>

#include "base/units.h"

namespace runmeter {
namespace {

struct Key {
  std::string_view name;
  double Thresholds::* member;
  bool time = false;
};

constexpr auto kKeys = std::to_array<Key>({
    {"shortest_job", &Thresholds::shortest_job, true},
    {"warm_up", &Thresholds::warm_up, true},
    {"sustained", &Thresholds::sustained, true},
    {"growth_time", &Thresholds::growth_time, true},
    {"stall_time", &Thresholds::stall_time, true},
    {"sustained_share", &Thresholds::sustained_share},
    {"gpu_low", &Thresholds::gpu_low},
    {"gpu_saturated", &Thresholds::gpu_saturated},
    {"gpu_imbalance", &Thresholds::gpu_imbalance},
    {"gpu_memory_low", &Thresholds::gpu_memory_low},
    {"gpu_memory_full", &Thresholds::gpu_memory_full},
    {"gpu_occupancy_low", &Thresholds::gpu_occupancy_low},
    {"gpu_throttled", &Thresholds::gpu_throttled},
    {"gpu_starved", &Thresholds::gpu_starved},
    {"gpu_stall_power", &Thresholds::gpu_stall_power},
    {"cpu_unused", &Thresholds::cpu_unused},
    {"cpu_throttled", &Thresholds::cpu_throttled},
    {"memory_unused", &Thresholds::memory_unused},
    {"memory_near_limit", &Thresholds::memory_near_limit},
    {"growth", &Thresholds::growth},
    {"io_stalled", &Thresholds::io_stalled},
    {"disk_free", &Thresholds::disk_free},
    {"regression", &Thresholds::regression},
});

}  // namespace

Result<> set_threshold(Thresholds& thresholds, std::string_view key, std::string_view text) {
  const auto* found = std::ranges::find(kKeys, key, &Key::name);
  if (found == kKeys.end()) return fail("no such setting");
  const auto value = found->time ? parse_duration(text).map(to_seconds) : parse_share(text);
  return value.map([&](double number) { thresholds.*found->member = number; });
}

}  // namespace runmeter
