#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/report.h"

namespace runmeter {

struct Change {
  enum class Unit : uint8_t { seconds, bytes, share, usd, number };

  std::string key;  // a figure's path in the JSON report, a phase's path or a program's name
  std::string label;
  Unit unit = Unit::seconds;
  std::optional<double> before;  // nothing where the run lacks it
  std::optional<double> after;
  double noise = 0;  // up to this much, runs differ anyway
  bool significant = false;

  [[nodiscard]] double delta() const { return after.value_or(0) - before.value_or(0); }
};

struct Difference {
  int64_t noise_runs = 0;        // that the noise was measured on; with too few it is assumed
  std::vector<Change> figures;   // the duration first
  std::vector<Change> phases;    // durations, the largest change first
  std::vector<Change> programs;  // CPU time, likewise
  std::optional<Change> phase_to_blame;
  std::optional<Change> program_to_blame;
  std::optional<Change> memory_to_blame;  // a program's largest process
  std::vector<std::string> caveats;
};

/// From the median of `baseline` to `subject`. `usual` are runs like the baseline, which show what is noise.
Difference find_difference(std::span<const Report> baseline, const Report& subject, std::span<const Report> usual);

}  // namespace runmeter
