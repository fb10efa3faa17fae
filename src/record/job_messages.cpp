#include "record/job_messages.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/escape.h"
#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"

namespace runmeter {

namespace {

/// A phase that began under one command is nothing to another that runs beside it.
bool is_in_scope(const std::string& parent_id, const JobMessage& message) {
  return parent_id.empty() || message.parent_id.empty() || parent_id == message.parent_id;
}

}  // namespace

void JobMessages::take(std::string_view lines, Now now) {
  while (!lines.empty()) {
    const auto line = trim(take_line(lines));
    if (line.empty()) continue;
    const auto applied = parse_message(line).and_then([&](const JobMessage& message) { return apply(message, now); });
    if (!applied && refused_++ == 0)
      first_refusal_ = format("'{}': {}", clip(printable(line.substr(0, 256)), 60), applied.error().message);
  }
}

Result<> JobMessages::apply(const JobMessage& message, Now now) {
  // By its age, so that only a step of the wall clock since the line was written could misplace it.
  const int64_t age_us = std::clamp<int64_t>(now.unix_us - message.unix_us.value_or(now.unix_us), 0, now.time_us);
  if (message.verb == JobMessage::Verb::metric || message.verb == JobMessage::Verb::count) return measure(message);
  if (now.late && !message.unix_us && run_.unrecorded_phases == 0) ++late_marks_;
  if (message.verb == JobMessage::Verb::end) return end(message, now.time_us - age_us);
  begin(message, now.time_us - age_us);
  return {};
}

void JobMessages::begin(const JobMessage& message, int64_t time_us) {
  OpenPhase phase{.id = message.id, .name = message.name, .parent_id = message.parent_id};
  if (phases_ < static_cast<int64_t>(kMaxPhases)) {
    const auto parent = std::find_if(open_.rbegin(), open_.rend(), [&](const OpenPhase& open) {
      // Phases with ids may run side by side, so one of those takes only a child that names it or can know nothing.
      if (!open.id.empty()) return open.id == message.parent_id || (message.parent_id.empty() && message.id.empty());
      // The same name again is another thread's.
      return open.name != message.name && is_in_scope(open.parent_id, message);
    });
    phase.number = phases_;
    run_.phase_marks.push_back({.phase = phases_++,
                                .time_us = time_us,
                                .name = message.name,
                                .parent = parent == open_.rend() ? std::nullopt : parent->number,
                                .bytes = message.bytes});
  } else {
    ++run_.unrecorded_phases;
  }
  // One that is not recorded is kept only so that its end is not taken for another's.
  if (open_.size() < 2 * kMaxPhases) open_.push_back(std::move(phase));
}

Result<> JobMessages::end(const JobMessage& message, int64_t time_us) {
  auto phase = std::find_if(open_.rbegin(), open_.rend(), [&](const OpenPhase& open) {
    if (!message.id.empty()) return open.id == message.id;
    return open.id.empty() && (message.name.empty() || open.name == message.name) &&
           is_in_scope(open.parent_id, message);
  });
  if (phase == open_.rend() && message.id.empty())
    phase = std::ranges::find(open_.rbegin(), open_.rend(), message.name, &OpenPhase::name);
  if (phase == open_.rend()) return run_.unrecorded_phases > 0 ? Result<>() : fail("no such phase has begun");
  if (const auto number = phase->number)
    run_.phase_marks.push_back(
        {.phase = *number, .time_us = time_us, .bytes = message.bytes, .exit_code = message.exit_code});
  open_.erase(std::next(phase).base());
  return {};
}

Result<> JobMessages::measure(const JobMessage& message) {
  const bool counter = message.verb == JobMessage::Verb::count;
  auto known = own_.find(message.name);
  if (known == own_.end()) {
    if (is_reserved_name(message.name)) return fail("runmeter has a metric of that name");
    if (own_.size() == kMaxOwnSeries) return fail(format("a job may have {} metrics and counters", kMaxOwnSeries));
    known = own_.emplace(message.name, Own{.counter = counter}).first;
  }
  auto& own = known->second;
  if (own.counter != counter) return fail("a name is either a metric or a counter");
  if (counter) own.count = std::min(own.count + round_up(message.value), int64_t{1} << 62U);
  own.value = message.value;
  if (std::isfinite(message.value)) own.highest = std::max(own.highest.value_or(message.value), message.value);
  return {};
}

void JobMessages::sample(Readings& readings) {
  for (auto& [name, own] : own_) {
    const auto highest = std::exchange(own.highest, std::nullopt);
    const auto kind = own.counter ? Kind::counter : Kind::gauge;
    readings.set(describe_own(name, kind), own.column, own.counter ? own.count : std::bit_cast<int64_t>(own.value));
    if (!own.counter && highest && *highest != own.value)
      readings.set(describe_own(name + std::string(kOwnPeakSuffix), kind), own.peak_column,
                   std::bit_cast<int64_t>(*highest));
  }
}

std::vector<std::string> JobMessages::complaints() const {
  std::vector<std::string> complaints;
  if (refused_ > 0)
    complaints.push_back(
        format("ignored {} in {}, as {}", format_count(refused_, "line", "lines"), kEventsVariable, first_refusal_));
  if (late_marks_ > 0)
    complaints.emplace_back(
        "phases came too fast to be timed to better than 20 ms; start their lines with time=UNIX_SECONDS");
  return complaints;
}

}  // namespace runmeter
