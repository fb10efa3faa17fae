#include "collect/job_border.h"

#include <unistd.h>

#include <algorithm>

#include "collect/pid_watch.h"

namespace runmeter {

JobBorder::JobBorder(System system, JobScope scope) : system_(std::move(system)), scope_(std::move(scope)) {}

bool JobBorder::root_has_ended() {
  if (scope_.root && !is_present(*scope_.root)) scope_.root.reset();
  return !scope_.root;
}

bool JobBorder::admits(const Process& process, bool first_look) {
  const pid_t pid = process.pid();
  if (first_look && pid == scope_.root) return true;
  const bool of_runner = runner_ && process.stat().parent == runner_->pid();
  const bool admitted = scope_.marks.empty() ? of_runner && !neighbours_.contains(pid) && root_has_ended()
                                             : has_settings(read_environment(system_.root, pid), scope_.marks);
  if (admitted) {
    neighbours_.erase(pid);
  } else if (of_runner) {
    neighbours_.insert(pid);
    // One that has not called exec, or has ended, shows no marks whoever it is.
    had_neighbours_ = had_neighbours_ || (!process.stat().forked_only && !process.stat().exited());
  }
  return admitted;
}

void JobBorder::read_runner() {
  if (runner_ && !runner_->refresh(0, false)) runner_.reset();
}

void JobBorder::find_runner(const Members& members) {
  auto& runners = scope_.runners;
  for (; !runner_ && !runners.empty(); runners.erase(runners.begin())) {
    runner_ = Process::open(system_.root, runners.front());
    read_runner();
  }
  if (!runner_) return;
  neighbours_.clear();
  for (const pid_t pid : list_children(system_.root, runner_->pid())) {
    if (pid != getpid() && std::ranges::count(members, pid, [](auto& member) { return member->process->pid(); }) == 0)
      neighbours_.insert(pid);
  }
  had_neighbours_ = !neighbours_.empty();
  taken_ = runner_->children_totals();
}

Totals JobBorder::take_gain(const Members& members, const Members& departed) {
  if (!runner_) {
    find_runner(members);
    return {};
  }
  const bool neighbour_ended = std::erase_if(neighbours_, [&](pid_t pid) { return !is_present(pid); }) > 0;
  // Its totals may have come after the last reading.
  if (neighbour_ended) read_runner();
  if (!runner_) return {};
  const auto gain = runner_->children_totals() - std::exchange(taken_, runner_->children_totals());
  const bool step_ended = std::ranges::any_of(
      departed, [&](const auto& member) { return member->process->stat().parent == runner_->pid(); });
  const bool only_ours = scope_.marks.empty() ? root_has_ended() : !had_neighbours_;
  // Without a child's faults, a gain is only the runner's own I/O.
  return !neighbour_ended && gain.faults() > 0 && (step_ended || only_ours) ? gain : Totals{};
}

}  // namespace runmeter
