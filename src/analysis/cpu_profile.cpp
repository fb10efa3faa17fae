#include "analysis/cpu_profile.h"

#include <algorithm>
#include <bit>

namespace runmeter {
namespace {

constexpr double kMostCores = 65536;
constexpr double kAcceptedSlowdown = 0.05;

/// Quarters of a core up to two, then four bins to each doubling.
size_t bin_of(double cores) {
  const auto quarters = static_cast<uint32_t>(std::min(cores, kMostCores) * 4);
  const auto dropped_bits = std::max(3U, static_cast<uint32_t>(std::bit_width(quarters))) - 3;
  return (dropped_bits * 4) + (quarters >> dropped_bits);
}

}  // namespace

void CpuProfiler::add(double cores, double seconds) {
  const size_t index = bin_of(cores);
  if (index >= bins_.size()) bins_.resize(index + 1);
  bins_[index].core_seconds += cores * seconds;
  bins_[index].seconds += seconds;
}

std::vector<float> CpuProfiler::profile() const {
  double seconds = 0;
  for (const auto& bin : bins_) seconds += bin.seconds;
  std::vector<float> pairs;
  for (const auto& bin : bins_) {
    if (bin.seconds == 0) continue;
    pairs.push_back(static_cast<float>(bin.core_seconds / bin.seconds));
    pairs.push_back(static_cast<float>(bin.seconds / seconds));
  }
  return pairs;
}

double slowdown_on(std::span<const float> profile, double cpus) {
  double extra = 0;
  for (size_t index = 0; index + 1 < profile.size(); index += 2)
    extra += profile[index + 1] * std::max(0.0, (profile[index] / cpus) - 1);
  return extra;
}

double time_between(std::span<const float> profile, double least, double most) {
  double outside = 0;
  for (size_t index = 0; index + 1 < profile.size(); index += 2) {
    if (profile[index] < least || profile[index] > most) outside += profile[index + 1];
  }
  return 1 - outside;
}

int64_t cpus_needed(std::span<const float> profile) {
  // 1, 2, 3, 4, 6, 8, 12... Finer steps would take another 5% from a saturated job at each run.
  uint64_t cpus = 1;
  while (cpus < static_cast<uint64_t>(kMostCores) &&
         slowdown_on(profile, static_cast<double>(cpus)) > kAcceptedSlowdown)
    cpus += std::max<uint64_t>(1, std::bit_floor(cpus) / 2);
  return static_cast<int64_t>(cpus);
}

}  // namespace runmeter
