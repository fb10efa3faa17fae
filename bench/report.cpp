#include <cstdlib>

#include "base/format.h"
#include "base/units.h"
#include "benchmarks.h"
#include "support/synthetic_run.h"
#include "support/temp_folder.h"
#include "timing.h"

namespace runmeter {

void bench_report() {
  const TempFolder home;
  setenv("RUNMETER_HOME", home.path().c_str(), 1);
  const auto page = home / "page.html";
  const auto cell = [&](const Words& arguments, int rounds) {
    const auto [seconds, bytes] = measure(arguments, rounds);
    const auto size = status_of(page);
    home.remove("page.html");
    return format("{}, {}{}", format_seconds(seconds), format_bytes(bytes),
                  size ? format("; {:.0f} KB", static_cast<double>(size->size) / 1000) : "");
  };
  for (const auto* name : {"minute", "minute-2"}) write_synthetic_run(home / name, {.samples = 60});
  for (const auto* name : {"week", "week-2"})
    write_synthetic_run(home / name, {.samples = int64_t{7} * 86400, .gpus = 8});

  print_line("| command | a minute | a week on eight GPUs |\n|---|--:|--:|");
  const auto row = [&](const std::string& label, const auto& arguments, int rounds) {
    print_line(format("| `{}` | {} | {} |", label, cell(arguments(home / "minute"), 9),
                      cell(arguments(home / "week"), rounds)));
  };
  row("show", [](const std::string& run) { return Words{"show", run}; }, 3);
  row("report", [&](const std::string& run) { return Words{"report", run, "-o", page}; }, 3);
  row("compare", [](const std::string& run) { return Words{"compare", run, run + "-2"}; }, 3);
  row("compare -o", [&](const std::string& run) { return Words{"compare", run, run + "-2", "-o", page}; }, 1);
  for (const std::string kind : {"csv", "jsonl", "openmetrics", "trace"})
    row(
        "export --format " + kind,
        [&](const std::string& run) { return Words{"export", run, "--format", kind, "-o", "/dev/null"}; }, 1);
}

}  // namespace runmeter
