#include "record/cadence.h"

#include <algorithm>
#include <utility>

#include "base/units.h"

namespace runmeter {
namespace {

constexpr int64_t kWarmUp = 3 * kSecond;
constexpr int64_t kQuick = 100 * kMillisecond;
constexpr int64_t kFirstLook = 5 * kMillisecond;
/// A build is quiet for a moment between one compiler and the next.
constexpr int64_t kFluxLingers = kSecond;
/// Extra looks name short-lived programs. They may take 0.1% of what the job uses, counted between these many cores.
constexpr double kJobCpuPerCost = 1000;
constexpr double kFewestCores = 0.25;
constexpr double kMostCores = 10;
constexpr double kWarmUpTimePerCost = 50;

int64_t next_multiple(int64_t now_us, int64_t step_us) { return ((now_us / step_us) + 1) * step_us; }

}  // namespace

int64_t Cadence::steady_interval_us() const { return interval_us_.value_or(kSecond); }

int64_t Cadence::next_sample(int64_t now_us) const {
  return next_multiple(now_us, interval_us_.value_or(now_us < kWarmUp ? kQuick : kSecond));
}

int64_t Cadence::next_look(int64_t now_us, const Look& latest) {
  const auto before = std::exchange(previous_, latest);
  const int64_t elapsed_us = std::max<int64_t>(1, now_us - std::exchange(previous_us_, now_us));
  if (now_us < kQuick) return std::min(kQuick, std::max(kFirstLook, 3 * now_us));
  if (latest.in_flux) in_flux_until_us_ = now_us + kFluxLingers;

  const auto cost_us = static_cast<double>(latest.own_cpu_us - before.own_cpu_us);
  const double cores = static_cast<double>(latest.job_cpu_us - before.job_cpu_us) / static_cast<double>(elapsed_us);
  const double time_per_cost =
      now_us < kWarmUp ? kWarmUpTimePerCost : kJobCpuPerCost / std::clamp(cores, kFewestCores, kMostCores);
  auto pause_us = static_cast<int64_t>(cost_us * time_per_cost);
  if (now_us >= in_flux_until_us_) pause_us = std::max(pause_us, now_us / 3);
  // To the nearest point of the quick grid, so that looks fall on samples.
  const int64_t wanted_us = next_multiple(now_us + std::max<int64_t>(0, pause_us - (kQuick / 2)), kQuick);
  return std::min(wanted_us, next_multiple(now_us, kSecond));
}

}  // namespace runmeter
