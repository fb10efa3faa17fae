#include "collect/tree_source.h"

#include <algorithm>
#include <cstdlib>

namespace runmeter {
namespace {

using enum Metric;

constexpr std::string_view kAttached = "an attached job's orphans and its last moment can go unseen";
constexpr std::string_view kShared =
    "on a shared runner, a daemon's work for the job and brief processes can go unseen";

void raise_to(std::optional<int64_t>& highest, int64_t value) { highest = std::max(highest.value_or(value), value); }

std::string_view program_name(const ProcessStat& stat) {
  return stat.kernel_thread ? std::string_view("(kernel threads)") : stat.name;
}

}  // namespace

TreeSource::TreeSource(const System& system, TreeScope scope, TreeDuties duties)
    : ancestor_(scope.ancestor),
      started_by_us_(scope.reaper != nullptr),
      why_partial_(scope.job ? kShared : kAttached),
      duties_(duties),
      tree_(system, std::move(scope)) {
  if (duties.memory) memory_.emplace(system, started_by_us_);
}

void TreeSource::look(int64_t time_us) { look(time_us, false); }

void TreeSource::look(int64_t time_us, bool last) {
  tree_.look(last);
  in_flux_ = false;
  if (!tree_.unchanged()) {
    in_flux_ = !tree_.departed().empty() || std::ranges::any_of(tree_.members(), &Member::newborn);
    count_tasks();
  }
  if (processes_ > 0 || !tree_.reaped().empty() || !tree_.departed().empty()) {
    raise_to(window_.processes, std::max<int64_t>(processes_, 1));
    raise_to(window_.threads, std::max<int64_t>(threads_, 1));
  }
  if (memory_) follow_memory(*memory_, time_us - last_look_us_, last);
  credit_members();
  for (const auto& child : tree_.reaped()) credit_reaped(child);
  last_look_us_ = time_us;
  looked_ = true;
}

void TreeSource::follow_memory(JobMemory& memory, int64_t elapsed_us, bool last) {
  if (!tree_.unchanged() || memory.in_doubt()) {
    const auto use = memory.update(tree_);
    if (latest_) in_flux_ = in_flux_ || std::abs(use.used - latest_->used) > std::max(use.used / 20, kMiB);
    if (use.peak > 0) raise_to(window_.peak, use.peak);
    // The last look finds the job gone, which says nothing of the time before it.
    if (!last && use.used > 0) latest_ = use;
  }
  if (!latest_) return;
  window_.used_area += static_cast<double>(latest_->used) * static_cast<double>(elapsed_us);
  window_.covered_us += elapsed_us;
}

void TreeSource::count_tasks() {
  processes_ = threads_ = 0;
  for (const auto& member : tree_.members()) {
    const auto& stat = member->process->stat();
    only_one_process_ = only_one_process_ && member->process->pid() == ancestor_ && stat.children_faults() == 0;
    if (stat.exited()) continue;
    ++processes_;
    threads_ += stat.threads;
  }
}

void TreeSource::credit_members() {
  for (const auto* members : {&tree_.members(), &tree_.departed()}) {
    for (const auto& member : *members) {
      const auto& process = *member->process;
      if (!looked_ && !started_by_us_) member->credited_cpu_us = process.cpu_us();
      if (!member->refreshed && process.cpu_us() == member->credited_cpu_us) continue;
      const auto name = program_name(process.stat());
      const int64_t peak = memory_ ? member->peak_bytes : process.footprint().needed();
      programs_.credit(name, process.cpu_us() - member->credited_cpu_us, peak > 0 ? std::optional(peak) : std::nullopt,
                       name != member->credited_name);
      member->credited_cpu_us = process.cpu_us();
      if (name != member->credited_name) member->credited_name = name;
    }
  }
}

void TreeSource::credit_reaped(const Reaped& child) {
  const auto* last_seen = tree_.find_last_seen(child.pid);
  const auto peak = memory_ ? memory_->unseen_peak(child, last_seen) : std::nullopt;
  if (peak) raise_to(window_.peak, *peak);
  const bool childless = child.stat && child.stat->children_faults() == 0;
  only_one_process_ = only_one_process_ && child.pid == ancestor_ && childless;
  if (!child.stat || !child.own_cpu_us) return;
  const int64_t credited_us = last_seen != nullptr ? last_seen->credited_cpu_us : 0;
  programs_.credit(child.stat->name, std::max<int64_t>(0, *child.own_cpu_us - credited_us),
                   childless ? peak : std::nullopt,
                   last_seen == nullptr || last_seen->credited_name != child.stat->name);
}

bool TreeSource::ended() const {
  return looked_ && std::ranges::none_of(tree_.members(), [&](const auto& member) {
           return !member->process->stat().exited() && (!ancestor_ || member->process->pid() == ancestor_);
         });
}

void TreeSource::sample(Readings& readings, Moment moment) {
  // A command that was started a moment ago has used nothing yet.
  if (moment != Moment::first || !started_by_us_) look(readings.sample().time_us, moment == Moment::last);
  report_totals(readings, moment);
  if (memory_) report_memory(readings, moment);
  readings.set(Metric::processes, window_.processes);
  readings.set(threads, window_.threads);
  if (!only_one_process_)
    readings.lower_bound({Metric::processes}, "processes that came and went between looks are not counted");
  readings.set_programs(programs_.programs());
  window_ = {};
}

void TreeSource::report_totals(Readings& readings, Moment moment) const {
  const auto& totals = tree_.totals();
  const auto report = [&](Metric metric, int64_t value) {
    readings.set(metric, value);
    if (!started_by_us_) {
      readings.lower_bound({metric}, why_partial_);
    } else if (tree_.leaked()) {
      readings.lower_bound({metric}, "a process of the job ignores SIGCHLD, so the kernel drops its children's totals");
    }
  };
  if (duties_.cpu) {
    report(cpu_total, totals.cpu_us);
    report(cpu_system, totals.system_us);
  }
  if (duties_.memory) {
    report(minor_faults, totals.minor_faults);
    report(major_faults, totals.major_faults);
  }
  if (!duties_.disk) return;

  // What we cannot read of a process still reaches us when it is waited for.
  const auto& members = tree_.members();
  const auto unreadable = [](const auto& member) { return member->process->io_error().has_value(); };
  const bool matters = !started_by_us_ || moment == Moment::last;
  if (const auto first = matters ? std::ranges::find_if(members, unreadable) : members.end(); first != members.end()) {
    const auto error = (*first)->process->io_error().value_or(Error{});
    if (!started_by_us_ && std::ranges::all_of(members, unreadable)) {
      readings.unavailable({disk_read, disk_write}, error.message);
      return;
    }
    if (moment == Moment::last) readings.lower_bound({disk_read, disk_write}, error.message);
  }
  if (members.empty() && why_partial_ == kAttached && !started_by_us_ && totals.read_bytes == 0 &&
      totals.write_bytes == 0)
    return;
  report(disk_read, totals.read_bytes);
  report(disk_write, totals.write_bytes);
}

void TreeSource::report_memory(Readings& readings, Moment moment) const {
  if (latest_) {
    const auto covered = static_cast<double>(window_.covered_us);
    const auto used = covered > 0 ? static_cast<int64_t>(window_.used_area / covered) : latest_->used;
    const int64_t whole_kib = used - (used % kKiB);  // These pack smaller.
    readings.set(memory_used, whole_kib);
    readings.set(memory_peak, std::max(whole_kib, window_.peak.value_or(0)));
    readings.set(memory_cache, latest_->cache);
    readings.set(memory_swap, latest_->swap);
  } else {
    readings.set(memory_peak, window_.peak);
    if (moment == Moment::last) {
      readings.unavailable({memory_used, memory_cache, memory_swap}, "the job ended before its memory could be read");
    }
  }
  if (memory_ && !memory_->shortfall().empty()) readings.lower_bound({memory_used, memory_peak}, memory_->shortfall());
  if (!started_by_us_) {
    readings.lower_bound({memory_peak}, why_partial_);
  } else if (!only_one_process_) {
    readings.lower_bound({memory_peak}, "processes may have peaked together between samples");
  } else if (moment == Moment::last && memory_ && memory_->mark_is_inflated()) {
    readings.lower_bound({memory_peak}, "mapped files may have hidden a spike between samples");
  }
}

}  // namespace runmeter
