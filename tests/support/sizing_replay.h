#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "model/past_run.h"

namespace runmeter {

struct ReplayScore {
  int64_t runs = 0;  // that had a history
  int64_t out_of_memory = 0;
  double wasted_gib_hours = 0;

  [[nodiscard]] double oom_rate() const { return static_cast<double>(out_of_memory) / static_cast<double>(runs); }
};

using SizingRule = double (*)(std::span<const PastRun>);

double size_by_advice(std::span<const PastRun> past);
/// Spare Cores' rule: 1.2 times the highest of the last six, rounded up to a power of two to 2 GiB, then to whole GiB.
double size_by_baseline(std::span<const PastRun> past);

/// Each run is sized from those that ended before it was submitted. An OOM wastes the whole attempt and retries at
/// double. Gives a score for each workflow, and under the empty name for all.
std::map<std::string, ReplayScore> replay(std::string_view task_history, SizingRule rule);

}  // namespace runmeter
