#include "fleet/job.h"

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "fleet/facts.h"

namespace runmeter {
namespace {

using enum Figure;
using Time = std::optional<int64_t>;

/// Two machines' clocks may disagree.
double seconds_between(Time from_us, Time to_us) {
  return from_us && to_us ? to_seconds(std::max<int64_t>(0, *to_us - *from_us)) : kUnknown;
}

template <class Choice>
Choice choice_in(const Facts& facts, const char* key) {
  const auto value = facts.value(key);
  return static_cast<Choice>(value.is_null() ? 0 : value.get<int>());
}

JobState state_of(const Facts& facts, std::span<const Share> shares, bool silent) {
  const auto any = [&](JobState state) { return std::ranges::count(shares, state, &Share::state) > 0; };
  if (facts.time_of(Mark::finished)) return JobState::finished;
  if (any(JobState::running)) return JobState::running;
  if (!shares.empty()) return any(JobState::lost) ? JobState::lost : JobState::finished;
  if (!facts.time_of(Mark::assigned) && !facts.time_of(Mark::started)) return JobState::queued;
  return silent ? JobState::lost : JobState::running;
}

}  // namespace

JobOutcome outcome_of(const Report& report) {
  if (report.oom_killed == true) return JobOutcome::out_of_memory;
  if (report.cancelled) return JobOutcome::cancelled;
  if (report.signal || report.exit_code.value_or(0) != 0) return JobOutcome::failed;
  return report.exit_code ? JobOutcome::succeeded : JobOutcome::unknown;
}

int64_t after_start(int64_t started_us, double seconds) {
  return started_us + round_to_whole(std::fmin(std::fmax(seconds, 0), 1e10) * kSecond);
}

void derive(JobRow& job, const Facts& facts, std::span<const Share> shares, bool silent) {
  const Share none;
  const auto& first = shares.empty() ? none : shares.front();
  const auto either = [](const std::string& better, const std::string& other) {
    return better.empty() ? other : better;
  };
  // The recording's name is the one that its history goes by.
  job.name = either(first.name, either(facts.text("name"), facts.text("job")));
  job.user = either(facts.text("user"), first.user);
  job.worker = either(facts.text("worker"), first.node);
  job.kind = choice_in<JobKind>(facts, "kind");
  job.state = state_of(facts, shares, silent);
  job.outcome = choice_in<JobOutcome>(facts, "outcome");
  job.nested = first.nested;
  auto& figures = job.figures = first.figures;

  Time began_us;  // of the worker's own time
  Time ended_us;
  Time phases_end_us = facts.spans_end_us();
  for (const auto& share : shares) {
    if (&share != &first) figures.join(share.figures);
    if (job.state == JobState::finished) job.outcome = std::max(job.outcome, share.outcome);
    began_us = std::min(began_us.value_or(share.started_us), share.started_us);
    ended_us = std::max(ended_us, Time(after_start(share.started_us, share.figures[duration])));
    phases_end_us = std::max(phases_end_us, share.phases_end_us);
  }
  if (shares.size() > 1) {
    figures[duration] = seconds_between(began_us, ended_us);
    figures[mean_cores] = figures[duration] > 0 ? figures[cpu_seconds] / figures[duration] : kUnknown;
  }

  const auto queued_us = facts.time_of(Mark::queued);
  const auto ready_us = facts.time_of(Mark::ready);
  const auto assigned_us = facts.time_of(Mark::assigned);
  const auto finished_us = facts.time_of(Mark::finished);
  const auto started_us = facts.time_of(Mark::started) ? facts.time_of(Mark::started) : began_us;
  const auto taken_us = assigned_us ? assigned_us : started_us;
  job.at_us = started_us.value_or(assigned_us.value_or(queued_us.value_or(ready_us.value_or(finished_us.value_or(0)))));
  figures[dependency_wait] = seconds_between(queued_us, ready_us);
  figures[queue_wait] = seconds_between(ready_us ? ready_us : queued_us, taken_us);
  if (shares.empty()) figures[duration] = seconds_between(started_us, finished_us);
  if (job.state != JobState::finished) return;
  figures[worker_tail] = seconds_between(phases_end_us, shares.empty() ? finished_us : ended_us);
  if (const double rest = seconds_between(taken_us, finished_us) - figures[duration]; !std::isnan(rest))
    figures[transit] = std::max(0.0, rest);
}

}  // namespace runmeter
