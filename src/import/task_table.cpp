#include "import/task_table.h"

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "import/cell_reader.h"

namespace runmeter {
namespace {

using Column = CellReader::Column;

/// A column that has one name in seconds or in dates, and another in milliseconds.
struct TimeColumn {
  Column index;
  bool milliseconds = false;
};

TimeColumn find_time(const Table& table, std::string_view in_milliseconds, std::string_view otherwise) {
  const auto found = table.column(otherwise);
  return found ? TimeColumn{found} : TimeColumn{table.column(in_milliseconds), true};
}

class TaskReader {
 public:
  explicit TaskReader(const Table& table) : table_(table), cells_(table) {}

  Result<std::vector<ImportedRun>> read() {
    std::vector<ImportedRun> runs;
    for (size_t row = 0; row < table_.rows() && cells_.status(); ++row) {
      cells_.move_to(row);
      auto run = read_row();
      const bool ended = apply_state(cells_.text(state_), run.ending);
      // A row with no figure is a remark.
      if (ended && (run.peak_bytes || run.duration_s || run.ending != Ending{})) runs.push_back(std::move(run));
    }
    return cells_.status().map([&] { return std::move(runs); });
  }

 private:
  std::optional<int64_t> when(const TimeColumn& column) {
    return column.milliseconds ? cells_.unix_us(column.index, kMillisecond) : cells_.date(column.index);
  }

  void read_times(ImportedRun& run) {
    run.duration_s = cells_.seconds(duration_.index, duration_.milliseconds ? 0.001 : 1);
    const auto start_us = when(start_);
    const auto end_us = when(end_);
    if (!run.duration_s && start_us && end_us >= start_us) run.duration_s = to_seconds(end_us.value_or(0) - *start_us);
    const int64_t duration_us = round_to_whole(run.duration_s.value_or(0) * kSecond);
    run.started_unix_us =
        start_us.value_or(end_us ? std::max<int64_t>(0, *end_us - duration_us) : when(submit_).value_or(0));
  }

  static std::optional<double> above_zero(std::optional<double> value) { return value > 0 ? value : std::nullopt; }

  ImportedRun read_row() {
    auto name = cells_.text(name_);
    // Nextflow names a task "PROCESS (tag)".
    if (nextflow_) name = trim(name.substr(0, name.find(" (")));
    ImportedRun run{.source = nextflow_ ? "nextflow" : "csv",
                    .name = std::string(name),
                    .project = std::string(cells_.text(project_)),
                    // Nextflow writes 0 for a task that ended before its first look.
                    .peak_bytes = above_zero(cells_.bytes(peak_)),
                    .read_bytes = cells_.bytes(read_),
                    .write_bytes = cells_.bytes(written_),
                    .request = {.cpus = above_zero(cells_.amount(cpus_))}};
    if (const auto hash = cells_.text(hash_); !hash.empty()) run.id = format("{} {}", hash, name);
    read_times(run);
    if (const auto percent = cells_.amount(cpu_percent_, "%")) run.mean_cores = *percent / 100;
    if (const auto bytes = above_zero(cells_.bytes(memory_))) run.request.memory_bytes = round_to_whole(*bytes);
    if (const auto gpus = cells_.amount(gpus_)) run.request.gpus = round_up(*gpus);
    if (const auto code = cells_.number(exit_); code && *code > -256 && *code < 1e18) {
      // Python's subprocess gives a signal as its negative.
      (*code < 0 ? run.ending.signal : run.ending.exit_code) = round_to_whole(*code < 0 ? -*code : *code);
    }
    run.ending.out_of_memory = cells_.flag(oom_) == true;
    return run;
  }

  const Table& table_;
  CellReader cells_;
  bool nextflow_ = !table_.column("peak_rss_bytes");
  Column peak_ = table_.column(kPeakColumns);
  Column name_ = table_.column("task process name job job_name");
  Column project_ = table_.column("workflow project");
  Column hash_ = nextflow_ ? table_.column("hash") : std::nullopt;
  Column cpu_percent_ = table_.column("cpu_percent %cpu");
  Column cpus_ = table_.column("requested_cpus cpus");
  Column memory_ = table_.column("requested_memory_bytes memory");
  Column gpus_ = table_.column("requested_gpus gpus accelerator");
  Column read_ = table_.column("read_bytes");
  Column written_ = table_.column("write_bytes");
  Column exit_ = table_.column("exit_code exit");
  Column state_ = table_.column("status state");
  Column oom_ = table_.column("oom_killed oom");
  TimeColumn duration_ =
      find_time(table_, nextflow_ ? "realtime duration" : "runtime_ms duration_ms", "runtime_s duration_s");
  TimeColumn submit_ = find_time(table_, "submit_ms", "submit");
  TimeColumn start_ = find_time(table_, "start_ms", "start started_at");
  TimeColumn end_ = find_time(table_, "complete_ms", "complete end");
};

}  // namespace

Result<std::vector<ImportedRun>> read_task_table(const Table& table) { return TaskReader(table).read(); }

}  // namespace runmeter
