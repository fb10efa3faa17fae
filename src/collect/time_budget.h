#pragma once

#include <algorithm>
#include <cstdint>

#include "base/units.h"

namespace runmeter {

/// Rations reads of smaps_rollup, which take time in proportion to the memory behind them and hold up the job's own
/// calls to mmap meanwhile.
class TimeBudget {
 public:
  void earn_until(int64_t now_us) {
    if (earned_until_us_ > 0) credit_us_ += (now_us - earned_until_us_) / kWallTimePerCredit;
    credit_us_ = std::min(credit_us_, kMostCredit);
    earned_until_us_ = now_us;
  }

  /// While the memory is still changing, half of the first allowance is kept for when it has come to rest.
  [[nodiscard]] bool allows(int64_t reads, int64_t bytes, int64_t largest_bytes, bool changing) const {
    return predict_us(largest_bytes) <= kLongestStall &&
           (reads * kReadUs) + predict_us(bytes) + (changing ? kAllowance / 2 : 0) <= credit_us_;
  }

  void spend(int64_t took_us, int64_t reads, int64_t bytes) {
    credit_us_ -= took_us;
    // Huge pages make it far cheaper. Small reads are mostly overhead and say little.
    if (bytes >= reads * 64 * kMiB) us_per_gib_ = took_us * kKiB / (bytes / kMiB);
  }

 private:
  static constexpr int64_t kAllowance = 300 * kMillisecond;
  static constexpr int64_t kWallTimePerCredit = 500;  // 0.2% of a core
  static constexpr int64_t kMostCredit = 3 * kSecond;
  static constexpr int64_t kReadUs = 30;
  static constexpr int64_t kLongestStall = 500 * kMillisecond;

  [[nodiscard]] int64_t predict_us(int64_t bytes) const { return bytes / kMiB * us_per_gib_ / kKiB; }

  int64_t credit_us_ = kAllowance;
  int64_t earned_until_us_ = 0;
  int64_t us_per_gib_ = 10 * kMillisecond;
};

}  // namespace runmeter
