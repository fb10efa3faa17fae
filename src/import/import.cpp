#include "import/import.h"

#include <algorithm>
#include <unordered_map>

#include "base/format.h"
#include "base/hash.h"
#include "base/scan.h"
#include "import/sacct.h"
#include "import/task_table.h"
#include "model/past_run.h"

namespace runmeter {
namespace {

constexpr size_t kLongestName = 1024;

/// A row's id stands for its content, so that reading it again, from this file or a longer one, gives the same run.
std::vector<ImportedRun> identify(std::vector<ImportedRun> rows, const ImportOptions& options) {
  std::unordered_map<std::string, int64_t> seen;
  std::vector<ImportedRun> runs;
  runs.reserve(rows.size());
  for (auto& run : rows) {
    run.name = options.name.value_or(run.name.empty() ? options.default_name : run.name.substr(0, kLongestName));
    run.project = options.project.value_or(run.project.substr(0, kLongestName));
    // Two rows that are alike are one run, unless nothing but their place could tell them apart.
    const bool anonymous = run.id.empty() && run.started_unix_us == 0;
    if (run.id.empty()) {
      run.id = format("{}\n{}\n{} {} {} {} {}", run.project, run.name, run.started_unix_us, run.duration_s.value_or(-1),
                      run.peak_bytes.value_or(-1), run.mean_cores.value_or(-1), run.request.memory_bytes.value_or(-1));
    }
    const int64_t repeats = seen[run.id]++;
    if (repeats > 0 && !anonymous) continue;
    run.id = stable_id(format("{}\n{}", run.id, repeats));
    if (run.project.empty()) run.project = options.default_project;
    runs.push_back(std::move(run));
  }
  std::ranges::stable_sort(runs, {}, [](const ImportedRun& run) { return ended_unix_s(run); });
  return runs;
}

}  // namespace

Result<Imported> import_table(std::string_view text, const ImportOptions& options) {
  auto keys = format("task_id {} {} {}", kPeakColumns, kJobIdColumns, kTimeColumns);
  for (const auto& mapping : options.mappings) keys += " " + plain_name(mapping.key);
  const auto table = Table::read(
      text, keys, "peak_rss_bytes (a row for each run), peak_rss (Nextflow), JobID (sacct) or unix_s (a series)");
  const bool lined_up = text.starts_with("JobID  ") || text.starts_with("       JobID ");
  if (!table)
    return lined_up ? fail("sacct cuts the columns of its table short; run it with --parsable2") : fail(table.error());
  const bool has_peaks = table->column(kPeakColumns).has_value();
  const bool of_jobs = table->column(kJobIdColumns) && (table->column("maxrss") || !table->column(kTimeColumns));
  if (!options.mappings.empty() || table->column("unix_s") || (!has_peaks && !of_jobs)) {
    if (table->column("task_id") && !table->column("unix_s") && options.mappings.empty())
      return fail("the trace has no peak_rss column; add it to Nextflow's trace.fields");
    return read_series_table(*table, options).map([](ImportedSeries series) { return Imported(std::move(series)); });
  }
  auto rows = has_peaks ? read_task_table(*table) : read_sacct(*table);
  if (!rows) return fail(rows.error());
  if (rows->empty()) return fail("no run in the file has ended");
  const auto tells_size = [](const ImportedRun& run) {
    return run.peak_bytes || run.ending.out_of_memory || run.ending.exit_code > 128;
  };
  if (std::ranges::none_of(*rows, tells_size))
    return fail(has_peaks ? "no row has a peak of memory"
                          : "no job has a MaxRSS, which is on the steps' rows; run sacct without -X");
  return identify(std::move(*rows), options);
}

}  // namespace runmeter
