#include <algorithm>
#include <array>

#include "analysis/rule.h"
#include "base/format.h"
#include "base/units.h"

namespace runmeter {
namespace {

using Found = std::optional<Finding>;

struct Measure {
  std::optional<double> PastRun::* figure;
  double least_change;
  std::string (*format)(double);
  std::string_view verb;
  std::string_view key;
  std::string_view usual_key;
};

/// Above the usual by the threshold, and outside what the job's own runs differ by.
Found above_usual(const Case& job, std::optional<double> value, const Measure& measure) {
  constexpr ptrdiff_t kFewestRuns = 3;
  const auto& [runs, median] = job.verdict.history;
  const auto usual = median.*measure.figure;
  std::vector<double> earlier;
  for (const auto& run : runs) {
    if (const auto figure = run.*measure.figure) earlier.push_back(*figure);
  }
  const auto count = std::ssize(earlier);
  if (!value || !usual || *usual <= 0 || count < kFewestRuns) return {};
  std::ranges::sort(earlier);
  // One outlier is set aside, or a retry would clear a regression.
  const double highest = earlier[count - (count > kFewestRuns ? 2 : 1)];
  if (*value <= std::max({*usual * (1 + job.thresholds.regression), *usual + measure.least_change, 1.1 * highest}))
    return {};
  return job.finding(
      Severity::warning,
      format("This run {} {}, {} more than the usual {} of the last {} runs.", measure.verb, measure.format(*value),
             format_percent((*value / *usual) - 1), measure.format(*usual), count),
      "Check what changed in the input, the code or the machine.", {{measure.key, *value}, {measure.usual_key, *usual}},
      Stretch{0, job.report.duration_s});
}

Found slower(const Case& job) {
  return above_usual(job, job.report.duration_s,
                     {&PastRun::duration_s, job.thresholds.shortest_job / 2, format_seconds, "took", "duration_s",
                      "usual_duration_s"});
}

Found larger(const Case& job) {
  return above_usual(job, job.report.memory.peak,
                     {&PastRun::peak_bytes, 128 * kMiB, format_bytes, "peaked at", "peak_bytes", "usual_peak_bytes"});
}

constexpr auto kRules = std::to_array<Rule>({{"slower-than-usual", slower}, {"larger-than-usual", larger}});

}  // namespace

std::span<const Rule> history_rules() { return kRules; }

}  // namespace runmeter
