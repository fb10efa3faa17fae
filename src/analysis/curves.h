#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/run.h"
#include "model/samples.h"

namespace runmeter {

/// A run's series at a resolution that can be drawn. Each point stands for the time since the one before it.
struct Curves {
  /// In the series' own unit; for a counter, that a second.
  struct Point {
    double area = 0;
    double covered_us = 0;
    double highest = 0;  // of any one sample, so that thinning loses no peak

    void add(const Point& other);
    [[nodiscard]] double mean() const { return area / covered_us; }
  };

  std::vector<int64_t> ends_us;
  std::vector<std::vector<Point>> series;  // by index, each as long as `ends_us`
  int64_t samples_a_point = 1;

  /// Joins each pair of neighbouring points.
  void halve();
};

/// Folds samples into Curves as they come, in memory that does not grow with their number.
class CurveBuilder {
 public:
  void add(std::span<const Series> series, const Block& block);
  Curves finish() &&;

 private:
  struct Last {
    int64_t time_us = -1;
    int64_t value = 0;
  };

  void add_column(const Series& series, const Column& column, std::span<const int64_t> times_us, size_t index);

  Curves curves_;
  std::vector<Last> last_;      // reading of each series
  std::vector<uint32_t> rows_;  // the point that each row of the block goes to
  int64_t previous_us_ = 0;
  int64_t samples_in_last_ = 0;
};

/// The coarse curves that a pruned run still has.
Curves curves_from(const Digest& digest);

}  // namespace runmeter
