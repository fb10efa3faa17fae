#include "record/cadence.h"

#include <algorithm>

#include "base/units.h"

namespace runmeter {
namespace {

constexpr int64_t kWarmUp = 3 * kSecond;
constexpr int64_t kQuick = 100 * kMillisecond;
constexpr int64_t kFirstLook = 5 * kMillisecond;
/// Extra looks take at most 0.05% of a core, or 2% during the warm-up.
constexpr int64_t kWallTimePerCost = 2000;
constexpr int64_t kWarmUpTimePerCost = 50;

int64_t next_multiple(int64_t now_us, int64_t step_us) { return ((now_us / step_us) + 1) * step_us; }

}  // namespace

int64_t Cadence::steady_interval_us() const { return interval_us_.value_or(kSecond); }

int64_t Cadence::next_sample(int64_t now_us) const {
  return next_multiple(now_us, interval_us_.value_or(now_us < kWarmUp ? kQuick : kSecond));
}

int64_t Cadence::next_look(int64_t now_us, bool in_flux, int64_t look_cost_us) {
  if (now_us < kQuick) return std::min(kQuick, std::max(kFirstLook, 3 * now_us));
  int64_t pause_us = look_cost_us * (now_us < kWarmUp ? kWarmUpTimePerCost : kWallTimePerCost);
  if (!in_flux) pause_us = std::max(pause_us, now_us / 3);
  return std::min(next_multiple(now_us, kSecond), next_multiple(now_us + pause_us, kQuick));
}

}  // namespace runmeter
