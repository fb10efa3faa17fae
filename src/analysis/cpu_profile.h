#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace runmeter {

/// How long the job kept each number of cores busy. A timeline would average its bursts away.
class CpuProfiler {
 public:
  void add(double cores, double seconds);
  /// Pairs: a number of cores, and the share of the time at it.
  [[nodiscard]] std::vector<float> profile() const;

 private:
  struct Bin {
    double core_seconds = 0;
    double seconds = 0;
  };

  std::vector<Bin> bins_;
};

/// How much longer the job would take on `cpus`, if what ran in parallel above that has to take turns. 0.1 is 10%.
double slowdown_on(std::span<const float> profile, double cpus);

/// The share of the time in which it kept from `least` to `most` cores busy. All of it, if the profile is empty.
double time_between(std::span<const float> profile, double least, double most);

/// The smallest usual number of CPUs that would slow the job by at most 5%.
int64_t cpus_needed(std::span<const float> profile);

}  // namespace runmeter
