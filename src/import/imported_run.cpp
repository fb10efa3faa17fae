#include "import/imported_run.h"

#include <csignal>

#include "base/scan.h"
#include "base/units.h"
#include "import/table.h"

namespace runmeter {

bool apply_state(std::string_view state, Ending& ending) {
  auto word = plain_name(state);
  if (word.starts_with("cancel")) word = "cancelled";
  if (among("pending running submitted new queued suspended resizing", word)) return false;
  if (among("out_of_memory oom oomkilled oom_killed", word)) ending.out_of_memory = true;
  const bool looks_fine = ending.exit_code.value_or(0) == 0 && !ending.signal;
  if (!looks_fine) return true;
  if (among("cancelled aborted timeout deadline preempted node_fail boot_fail requeued revoked killed lost", word)) {
    ending.exit_code.reset();
    ending.signal = SIGTERM;
  } else if (ending.out_of_memory || among("failed failure fail error", word)) {
    ending.exit_code = 1;
  } else if (among("completed cached succeeded success ok", word)) {
    ending.exit_code = 0;
  }
  return true;
}

Run to_run(const ImportedRun& row, const ImportOptions& options) {
  const auto& given = options.request;
  Run run{.identity = {.id = row.id,
                       .name = row.name,
                       .project = row.project,
                       .started_unix_us = row.started_unix_us,
                       .request = {.cpus = given.cpus ? given.cpus : row.request.cpus,
                                   .memory_bytes = given.memory_bytes ? given.memory_bytes : row.request.memory_bytes,
                                   .gpus = given.gpus ? given.gpus : row.request.gpus},
                       .layout = row.layout,
                       .imported_from = std::string(row.source)},
          .machine = {.cloud = options.cloud},
          .pruned = true};
  auto ending = row.ending;
  ending.duration_us = round_to_whole(row.duration_s.value_or(0) * kSecond);
  ending.untimed = !row.duration_s;
  run.ending = ending;

  Digest digest{.last_time_us = ending.duration_us};
  const auto add = [&](Metric metric, SeriesDigest figures) {
    run.series.push_back(describe(metric));
    digest.series.push_back(std::move(figures));
  };
  if (row.mean_cores) {
    SeriesDigest cpu{.mean = *row.mean_cores * kSecond};
    if (row.duration_s) cpu.total = round_to_whole(std::min(*row.mean_cores * *row.duration_s * kSecond, 1e18));
    add(Metric::cpu_total, cpu);
  }
  if (row.peak_bytes) add(Metric::memory_peak, {.mean = row.peak_bytes, .peak = row.peak_bytes});
  if (row.read_bytes) add(Metric::disk_read, {.total = round_to_whole(*row.read_bytes)});
  if (row.write_bytes) add(Metric::disk_write, {.total = round_to_whole(*row.write_bytes)});
  if (!row.why_peak_is_low.empty()) {
    run.caveats.push_back(
        {Caveat::Type::lower_bound, std::string(info(Metric::memory_peak).key), std::string(row.why_peak_is_low)});
  }
  run.digest = std::move(digest);
  return run;
}

}  // namespace runmeter
