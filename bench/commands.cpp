#include <cstdlib>

#include "base/format.h"
#include "base/units.h"
#include "benchmarks.h"
#include "support/synthetic_run.h"
#include "support/temp_folder.h"
#include "timing.h"

namespace runmeter {
namespace {

constexpr int64_t kWeek = int64_t{7} * 86400;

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
}

}  // namespace runmeter
