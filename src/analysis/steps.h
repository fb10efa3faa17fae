#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analysis/report.h"
#include "analysis/thresholds.h"

namespace runmeter {

/// One step of a run's timelines.
struct Step {
  double from_s = 0;
  double to_s = 0;
  size_t index = 0;
  bool recent = false;

  [[nodiscard]] double seconds() const { return to_s - from_s; }
  [[nodiscard]] std::optional<double> level(const Usage& usage) const;
};

struct Stretch {
  double from_s = 0;
  double to_s = 0;
  double seconds = 0;  // in which the condition held
};

struct Trend {
  double from_s = 0;
  double to_s = 0;
  double first = 0;
  double last = 0;
  double per_second = 0;
};

/// The part of a run that is judged: all of it after the warm-up. It needs only the digest, so rules cost the same for
/// a run of any length, running or pruned.
class Steps {
 public:
  using Condition = std::function<bool(const Step&)>;

  Steps(const Report& report, const Thresholds& thresholds);

  /// The run is long enough to be judged at all.
  [[nodiscard]] bool long_enough() const { return long_enough_; }
  [[nodiscard]] double from_s() const { return from_s_; }
  [[nodiscard]] double duration_s() const { return duration_s_; }

  /// The whole run's mean, where the series has no timeline.
  [[nodiscard]] std::optional<double> mean(const Usage& usage) const;
  [[nodiscard]] std::optional<std::pair<double, double>> range(const Usage& usage) const;
  /// From the first step that meets the condition to the last.
  [[nodiscard]] Stretch all(const Condition& condition) const;
  /// The longest without a break.
  [[nodiscard]] Stretch longest(const Condition& condition) const;
  /// Longer than a checkpoint, a fair share of the run, and not a start-up that was over in time.
  [[nodiscard]] bool is_sustained(const Stretch& stretch) const;
  /// A rise along a line that lasts to the end of the run, or to its closing steps. A step, a saw or a climb to a
  /// plateau is none.
  [[nodiscard]] std::optional<Trend> steady_rise(const Usage& usage, std::optional<double> limit = {}) const;

 private:
  [[nodiscard]] std::optional<Trend> fit_line(const Usage& usage, double from_s, double to_s) const;
  [[nodiscard]] double end_of_rise(const Usage& usage) const;
  void wait_for_gpus(const GpuUse& gpu);

  const Thresholds& thresholds_;
  double duration_s_;
  double from_s_;
  bool long_enough_;
  bool running_;
  std::vector<Step> steps_;
};

}  // namespace runmeter
