#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

#include "model/gpu.h"

namespace runmeter {

/// One card or slice, as its vendor's driver shows it. Any call may block for ever.
class GpuProbe {
 public:
  GpuProbe() = default;
  GpuProbe(const GpuProbe&) = delete;
  GpuProbe& operator=(const GpuProbe&) = delete;
  virtual ~GpuProbe() = default;

  [[nodiscard]] virtual GpuIdentity identity() const = 0;
  virtual GpuReading read(int64_t now_us) = 0;
  /// A driver that keeps no history of its load must be asked between polls, or a periodic load is misread.
  [[nodiscard]] virtual bool wants_glances() const = 0;
  virtual void glance() = 0;
};

using GpuProbes = std::vector<std::unique_ptr<GpuProbe>>;

inline constexpr double kPercent = kWhole / 100.0;

/// The mean of the readings of a load between two polls.
class Glances {
 public:
  void add(int64_t percent) {
    if (percent > 100) {
      ++rejected_;  // It must not hide in a mean.
      return;
    }
    if (std::abs(percent - std::exchange(last_, percent)) > kSteadyWithin) steady_polls_ = 0;
    sum_ += percent;
    ++count_;
  }

  void move_into(GpuReading& reading) {
    if (count_ > 0) reading.set(GpuField::utilization, static_cast<double>(sum_) / count_, kPercent);
    reading.rejected += std::exchange(rejected_, 0);
    sum_ = count_ = 0;
    ++steady_polls_;
  }

  /// A load that has held steady needs none, except now and then in case it only looks so from the polls.
  [[nodiscard]] bool wanted() const { return steady_polls_ <= kPollsPerCheck || steady_polls_ % kPollsPerCheck == 0; }

 private:
  static constexpr int64_t kSteadyWithin = 3;
  static constexpr int64_t kPollsPerCheck = 10;

  int64_t sum_ = 0;
  int count_ = 0;
  int64_t last_ = 0;
  int64_t rejected_ = 0;
  int64_t steady_polls_ = 0;
};

}  // namespace runmeter
