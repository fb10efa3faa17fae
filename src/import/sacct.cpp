#include "import/sacct.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "import/cell_reader.h"

namespace runmeter {
namespace {

using Column = CellReader::Column;

struct JobStep {
  bool lasts_throughout = false;  // the batch script, and the step that holds the allocation
  std::optional<int64_t> start_us;
  std::optional<int64_t> end_us;
  double seconds = 0;
  double bytes = 0;  // on one node
};

struct Job {
  ImportedRun run;
  bool has_own_row = false;
  bool ended = true;
  std::vector<JobStep> steps;
};

/// Steps that ran at the same time add up.
double peak_of(const std::vector<JobStep>& steps) {
  double throughout = 0;
  double highest = 0;
  std::vector<std::pair<int64_t, double>> changes;
  for (const auto& step : steps) {
    if (step.lasts_throughout) {
      throughout += step.bytes;
      continue;
    }
    highest = std::max(highest, step.bytes);
    if (!step.start_us || !step.end_us) continue;
    changes.emplace_back(*step.start_us, step.bytes);
    changes.emplace_back(*step.end_us, -step.bytes);
  }
  std::ranges::sort(changes);
  double level = 0;
  for (const auto& change : changes) highest = std::max(highest, level += change.second);
  return std::min(throughout + highest, 1e18);
}

/// From "cpu=4,mem=8G,gres/gpu=1".
std::string_view find_resource(std::string_view list, std::string_view key) {
  for (auto entry : split(list, ',')) {
    if (equal_ignoring_case(take_until(entry, '='), key)) return entry;
  }
  return {};
}

/// In "n[1-4,7],login".
double count_hosts(std::string_view list) {
  double hosts = 0;
  for (auto part : split(list, ',')) {
    part.remove_prefix(part.rfind('[') + 1);
    auto range = take_until(part, ']');
    const auto first = parse_count(take_until(range, '-'));
    const auto last = parse_count(range);
    hosts += first && last && *last > *first ? static_cast<double>(*last - *first) + 1 : 1;
  }
  return std::min(hosts, 1e9);
}

class SacctReader {
 public:
  explicit SacctReader(const Table& table) : table_(table), cells_(table) {}

  Result<std::vector<ImportedRun>> read() {
    if (!max_rss_ && !usage_total_)
      return fail("sacct's output has no memory column; add MaxRSS and NTasks to --format");
    std::vector<Job> jobs;
    std::map<std::string_view, size_t> latest;  // A requeued job has its id again.
    for (size_t row = 0; row < table_.rows() && cells_.status(); ++row) {
      cells_.move_to(row);
      auto step = cells_.text(id_);
      const auto id = take_until(step, '.');
      if (id.empty()) cells_.refuse(id_, "is not a job's id");
      if (!latest.contains(id) ||
          (step.empty() && jobs[latest[id]].has_own_row && is_another_attempt(jobs[latest[id]]))) {
        latest[id] = jobs.size();
        jobs.push_back({.run = {.source = "sacct", .id = std::string(id)}});
        read_job(jobs.back());
      }
      auto& job = jobs[latest[id]];
      if (step.empty()) read_job(job);
      job.has_own_row = job.has_own_row || step.empty();
      read_usage(job, to_lower(step));
    }
    std::vector<ImportedRun> runs;
    for (auto& job : jobs) {
      if (job.ended) runs.push_back(conclude(std::move(job)));
    }
    return cells_.status().map([&] { return std::move(runs); });
  }

 private:
  bool is_another_attempt(const Job& job) { return cells_.date(start_).value_or(0) != job.run.started_unix_us; }

  /// "2K" is 2,048 in counts too.
  double count(Column column, std::string_view resource) {
    const auto listed = cells_.bytes_in(allocated_, find_resource(cells_.text(allocated_), resource));
    return std::min(1e9, listed.value_or(cells_.bytes(column).value_or(0)));
  }

  double count_nodes() {
    const double nodes = count(nodes_, "node");
    return std::max(1.0, nodes > 0 ? nodes : count_hosts(cells_.text(node_list_)));
  }

  std::optional<double> elapsed() {
    const auto seconds = elapsed_raw_ ? cells_.whole(elapsed_raw_) : cells_.seconds(elapsed_);
    if (seconds > 1e9) cells_.refuse(elapsed_raw_, "is too large");
    return seconds;
  }

  std::optional<double> cpu_seconds() {
    if (const auto total = cells_.seconds(total_cpu_)) return total;
    const auto user = cells_.seconds(user_cpu_);
    return user ? std::optional(*user + cells_.seconds(system_cpu_).value_or(0)) : std::nullopt;
  }

  /// For one node.
  double requested_bytes(double nodes, double cpus) {
    if (const auto all = cells_.bytes_in(allocated_, find_resource(cells_.text(allocated_), "mem"), kMiB); all > 0)
      return all.value_or(0) / nodes;
    auto text = cells_.text(requested_memory_);
    const char per = text.empty() ? ' ' : to_lower(text).back();
    if (per == 'n' || per == 'c' || per == '?') text.remove_suffix(1);
    const double bytes = cells_.bytes_in(requested_memory_, text, kMiB).value_or(0);
    return per == 'n' ? bytes : bytes * (per == 'c' ? cpus : 1) / nodes;
  }

  void read_job(Job& job) {
    auto& run = job.run;
    const double nodes = count_nodes();
    const double cpus = count(cpus_, "cpu");
    run.name = cells_.text(name_);
    run.project = cells_.text(account_);
    run.layout.nodes = round_up(nodes);
    run.request = {};
    if (cpus > 0) run.request.cpus = cpus / nodes;
    if (const double bytes = requested_bytes(nodes, cpus); bytes > 0)
      run.request.memory_bytes = round_to_whole(std::min(bytes, 1e18));
    if (const double gpus = count({}, "gres/gpu"); gpus > 0) run.request.gpus = round_up(gpus / nodes);

    const auto start_us = cells_.date(start_);
    const auto end_us = cells_.date(end_);
    run.started_unix_us = start_us.value_or(0);
    run.duration_s = elapsed();
    if (!run.duration_s && start_us && end_us >= start_us) run.duration_s = to_seconds(end_us.value_or(0) - *start_us);
    const auto seconds = cpu_seconds();
    if (seconds > 0 && run.duration_s > 0) run.mean_cores = seconds.value_or(0) / run.duration_s.value_or(1) / nodes;

    auto status = cells_.text(exit_);
    run.ending = {.exit_code = parse_count(take_until(status, ':')), .out_of_memory = run.ending.out_of_memory};
    if (const auto signal = parse_count(take_until(status, ':')); signal > 0 && signal < 65)
      run.ending = {.signal = signal};
    // A job that was cancelled while it waited never ran.
    job.ended = apply_state(cells_.text(state_), run.ending) && (start_us || !start_) && (end_us || !end_ || state_) &&
                (run.duration_s != 0 || !run.ending.signal);
  }

  void read_usage(Job& job, std::string_view step) {
    auto& run = job.run;
    if (plain_name(cells_.text(state_)) == "out_of_memory") run.ending.out_of_memory = true;
    const auto largest = cells_.bytes(max_rss_);
    const auto total = cells_.bytes_in(usage_total_, find_resource(cells_.text(usage_total_), "mem"));
    if (largest <= 0 && total <= 0) return;
    const bool single = step == "batch" || step == "extern" || step == "interactive";
    const double nodes = count_nodes();
    const double tasks = std::min(1e9, cells_.bytes(tasks_).value_or(0));
    const int64_t tasks_a_node = single || tasks == 0 ? 1 : round_up(tasks / nodes);
    run.layout.tasks = std::max(run.layout.tasks, tasks_a_node);
    // MaxRSS is of the largest task. One node's share of the sum is nearer, unless the nodes differ much.
    double bytes = largest.value_or(0) * static_cast<double>(tasks_a_node);
    if (total && !single) bytes = std::max(*total / nodes, nodes > 1 ? bytes : largest.value_or(0));
    const bool one_task = single || count(cpus_, "cpu") == nodes || cells_.bytes(mean_rss_) == largest;
    if (tasks == 0 && !total && !one_task)
      run.why_peak_is_low = "sacct gave only a step's largest task; add NTasks to --format";
    const JobStep added{single || step.empty(), cells_.date(start_), cells_.date(end_), elapsed().value_or(0), bytes};
    // Overlapping queries repeat rows.
    if (seen_steps_.emplace(format("{} {}", cells_.text(id_), run.started_unix_us)).second) job.steps.push_back(added);
  }

  static ImportedRun conclude(Job job) {
    if (!job.steps.empty()) job.run.peak_bytes = peak_of(job.steps);
    double step_seconds = 0;
    for (const auto& step : job.steps) step_seconds += step.lasts_throughout || step.start_us ? 0 : step.seconds;
    if (step_seconds > 1.1 * job.run.duration_s.value_or(step_seconds))
      job.run.why_peak_is_low = "the job's steps overlapped; add Start and End to --format";
    // The attempts of a requeued job differ in length, which unlike their start is the same in every time zone.
    job.run.id += format(" {}", job.run.duration_s.value_or(-1));
    return std::move(job.run);
  }

  const Table& table_;
  CellReader cells_;
  std::set<std::string> seen_steps_;
  Column id_ = table_.column(kJobIdColumns);
  Column name_ = table_.column("jobname");
  Column account_ = table_.column("account");
  Column state_ = table_.column("state");
  Column exit_ = table_.column("exitcode");
  Column start_ = table_.column("start");
  Column end_ = table_.column("end");
  Column elapsed_raw_ = table_.column("elapsedraw");
  Column elapsed_ = table_.column("elapsed");
  Column total_cpu_ = table_.column("totalcpu");
  Column user_cpu_ = table_.column("usercpu");
  Column system_cpu_ = table_.column("systemcpu");
  Column max_rss_ = table_.column("maxrss");
  Column mean_rss_ = table_.column("averss");
  Column usage_total_ = table_.column("tresusageintot");
  Column allocated_ = table_.column("alloctres reqtres");
  Column requested_memory_ = table_.column("reqmem");
  Column cpus_ = table_.column("alloccpus ncpus reqcpus");
  Column nodes_ = table_.column("nnodes allocnodes reqnodes");
  Column node_list_ = table_.column("nodelist");
  Column tasks_ = table_.column("ntasks");
};

}  // namespace

Result<std::vector<ImportedRun>> read_sacct(const Table& table) { return SacctReader(table).read(); }

}  // namespace runmeter
