#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "analysis/median.h"
#include "base/format.h"
#include "base/units.h"
#include "benchmarks.h"
#include "support/synthetic_run.h"
#include "support/temp_folder.h"
#include "timing.h"

namespace runmeter {
namespace {

constexpr int64_t kWeek = int64_t{7} * 86400;

/// As two steps of a job whose history is full, with the summary written.
void time_start_and_stop(const TempFolder& folder) {
  print_line("\n| a whole job | `start` | `stop` | together | slowest |\n|---|--:|--:|--:|--:|");
  for (const char* runner : {"--shared", "--dedicated"}) {
    std::vector<double> starts;
    std::vector<double> stops;
    std::vector<double> sums;
    for (int round = 0; round < 100; ++round) {
      starts.push_back(time_once({kRunmeter, "start", runner}));
      usleep(60 * kMillisecond);
      stops.push_back(time_once({kRunmeter, "stop", "--status", "0", "--summary", folder / "summary.md"}));
      sums.push_back(starts.back() + stops.back());
    }
    const auto usual = [](const auto& times) { return format_seconds(median(times).value_or(0)); };
    print_line(format("| `{}` | {} | {} | {} | {} |", runner, usual(starts), usual(stops), usual(sums),
                      format_seconds(std::ranges::max(sums))));
  }
}

void time_week(const TempFolder& folder, const char* label, const SyntheticRun& shape) {
  const auto path = folder / "week";
  write_synthetic_run(path, shape);
  const auto size = static_cast<double>(status_of(path).value_or(FileStatus{}).size);
  time_reading(format("`show`, {} ({})", label, format_bytes(size)), {"show", path});
}

}  // namespace

void bench_commands() {
  const TempFolder home;
  setenv("RUNMETER_HOME", home.path().c_str(), 1);
  print_line("| wrapping `true` | runmeter | GNU time | ratio |\n|---|--:|--:|--:|");
  compare_wrapping("new history");
  time_once({kRunmeter, "run", "--name", "early", "--", "/bin/true"});
  for (int run = 0; run < 10'000; ++run) time_once({kRunmeter, "run", "--", "/bin/true"});
  compare_wrapping("over 10,000 runs in the history");

  print_line("\n| command | time | resident |\n|---|--:|--:|");
  time_reading("`list`, 11,000 runs", {"list"});
  time_reading("`list --json --limit 10000`", {"list", "--json", "--limit", "10000"});
  time_reading("`show`, the latest of them", {"show"});
  time_reading("`show NAME`, 10,500 runs back", {"show", "early"});
  time_week(home, "a week at one sample a second", {.samples = kWeek});
  time_week(home, "the same, lost and never packed", {.samples = kWeek, .finished = false, .packed = false});
  time_start_and_stop(home);
}

}  // namespace runmeter
