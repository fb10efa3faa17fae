#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/cpu_profile.h"
#include "analysis/phase_meter.h"
#include "analysis/timeline.h"
#include "model/digest.h"
#include "model/samples.h"

namespace runmeter {

/// Folds samples into a Digest as they come, in memory that does not grow with their number.
class Summarizer {
 public:
  void add(const Run& run, const Block& block);
  [[nodiscard]] Digest digest() const;

 private:
  struct Point {
    int64_t time_us = 0;
    int64_t value = 0;
  };

  struct Tally {
    Kind kind = Kind::gauge;
    Aggregate aggregate = Aggregate::mean;
    bool seen = false;
    bool seen_finite = false;
    Point last;
    std::vector<Point> window;  // a counter's recent readings, while samples come faster than a peak is taken over
    double area = 0;
    double covered_us = 0;
    double first = 0;
    double latest = 0;
    double peak = 0;
    Timeline timeline;
    std::optional<CpuProfiler> profiler;

    void add_counter(Point point, int64_t previous_sample_us);
    void add_gauge(int64_t from_us, int64_t to_us, double level);
    void add_span(int64_t from_us, int64_t to_us, double level);
  };

  std::vector<Tally> tallies_;
  PhaseMeter phases_;
  int64_t samples_ = 0;
  int64_t last_time_us_ = 0;
};

}  // namespace runmeter
