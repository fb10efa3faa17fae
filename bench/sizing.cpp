#include "base/format.h"
#include "benchmarks.h"
#include "os/environment.h"
#include "os/file.h"
#include "support/sizing_replay.h"

namespace runmeter {

void bench_sizing() {
  const auto data = get_variable("RUNMETER_TEST_DATA");
  if (!data) {
    print_line("sizing is skipped: RUNMETER_TEST_DATA is not set");
    return;
  }
  print_line(
      "| trace | runs | runmeter: OOM | wasted GiB-hours | baseline: OOM | wasted GiB-hours "
      "|\n|---|--:|--:|--:|--:|--:|");
  for (const std::string trace : {"task-history-large", "task-history"}) {
    const auto text = read_file(format("{}/traces/{}.csv", *data, trace)).value();
    const auto theirs = replay(text, size_by_baseline);
    for (const auto& [workflow, ours] : replay(text, size_by_advice)) {
      const auto& baseline = theirs.at(workflow);
      print_line(format("| {} | {} | {:.2f}% | {:.1f} | {:.2f}% | {:.1f} |",
                        workflow.empty() ? "**" + trace + "**" : workflow, ours.runs, 100 * ours.oom_rate(),
                        ours.wasted_gib_hours, 100 * baseline.oom_rate(), baseline.wasted_gib_hours));
    }
  }
}

}  // namespace runmeter
