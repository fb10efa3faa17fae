#pragma once

#include <cstdint>
#include <optional>

namespace runmeter {

struct Look {
  bool in_flux = false;
  int64_t own_cpu_us = 0;  // so far
  int64_t job_cpu_us = 0;  // so far
};

/// When to take a sample, and when to look at the job's processes in between. Times count from the start of the run.
class Cadence {
 public:
  /// Without an interval: every 0.1 s at first, then every second.
  explicit Cadence(std::optional<int64_t> interval_us) : interval_us_(interval_us) {}

  [[nodiscard]] int64_t steady_interval_us() const;
  /// On a fixed grid, so that lateness does not add up. Samples that were missed are skipped.
  [[nodiscard]] int64_t next_sample(int64_t now_us) const;
  /// Sooner while the job is young or changing, as far as the cost of a look allows. Call it after each look.
  int64_t next_look(int64_t now_us, const Look& latest);

 private:
  std::optional<int64_t> interval_us_;
  Look previous_;
  int64_t previous_us_ = 0;
  int64_t in_flux_until_us_ = 0;
};

}  // namespace runmeter
