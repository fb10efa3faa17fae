#pragma once

#include <cstdint>
#include <vector>

#include "model/catalogue.h"

namespace runmeter {

/// The shape of a series of any length in a fixed number of buckets, which double in width as time goes on.
class Timeline {
 public:
  /// Makes room for the time up to `end_us`.
  void reach(int64_t end_us);
  /// `level` held from `from_us` to `to_us`, which has been reached. Spans come in order.
  void add(int64_t from_us, int64_t to_us, double level);
  /// `points` equal steps from 0 to `end_us`. NaN marks a step of which nothing is known.
  [[nodiscard]] std::vector<float> resample(int64_t end_us, size_t points, Aggregate aggregate) const;
  /// Steps of about a minute, from `from_us` to `end_us`. Only the last Digest::kRecentSteps are kept.
  [[nodiscard]] std::vector<float> recent(int64_t from_us, int64_t end_us, Aggregate aggregate) const;

 private:
  struct Bucket {
    double area = 0;
    double covered = 0;
    double highest = 0;

    void add(double duration, double level);
    [[nodiscard]] float level(Aggregate aggregate) const;
  };

  static constexpr int64_t kMaxBuckets = 256;

  void widen();
  void add_recent(int64_t from_us, int64_t to_us, double level);

  unsigned width_bits_ = 15;  // 33 ms
  std::vector<Bucket> buckets_;
  int64_t first_recent_ = 0;
  std::vector<Bucket> recent_;
};

}  // namespace runmeter
