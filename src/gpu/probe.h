#pragma once

#include <cstdint>
#include <memory>
#include <string>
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

/// The mean of the readings between two polls.
class Glances {
 public:
  void add(double value) {
    sum_ += value;
    ++count_;
  }
  void move_into(GpuReading& reading, GpuField field, double scale) {
    if (count_ > 0) reading.set(field, sum_ / count_, scale);
    *this = {};
  }
  /// An impossible percentage must not hide in a mean.
  void add_percent(int64_t percent, int64_t& rejected) {
    if (percent <= 100) {
      add(static_cast<double>(percent));
    } else {
      ++rejected;
    }
  }

 private:
  double sum_ = 0;
  int count_ = 0;
};

inline constexpr double kPercent = kWhole / 100.0;

}  // namespace runmeter
