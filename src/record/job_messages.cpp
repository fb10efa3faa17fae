#include "record/job_messages.h"

#include <algorithm>
#include <bit>

#include "base/escape.h"
#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"

namespace runmeter {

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
  if (message.verb == JobMessage::Verb::end) return end(message, now.time_us - age_us);
  if (message.verb != JobMessage::Verb::begin) return measure(message);
  begin(message, now.time_us - age_us);
  return {};
}

void JobMessages::begin(const JobMessage& message, int64_t time_us) {
  OpenPhase phase{.id = message.id, .name = message.name};
  if (phases_ < static_cast<int64_t>(kMaxPhases)) {
    // Phases with ids may run side by side, so one of those is another's parent only if that says so.
    const auto parent = std::find_if(open_.rbegin(), open_.rend(), [&](const OpenPhase& open) {
      return message.parent_id.empty() ? open.id.empty() || message.id.empty() : open.id == message.parent_id;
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
  const auto phase = std::find_if(open_.rbegin(), open_.rend(), [&](const OpenPhase& open) {
    return open.id == message.id && (!message.id.empty() || message.name.empty() || open.name == message.name);
  });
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
  own.sum += counter ? 0 : message.value;
  own.count = std::min(own.count + (counter ? round_up(message.value) : 1), int64_t{1} << 62U);
  return {};
}

void JobMessages::sample(Readings& readings) {
  for (auto& [name, own] : own_) {
    if (own.counter) {
      readings.set(describe_own(name, Kind::counter), own.column, own.count);
    } else if (own.count > 0) {
      const double mean = std::exchange(own.sum, 0) / static_cast<double>(std::exchange(own.count, 0));
      readings.set(describe_own(name, Kind::gauge), own.column, std::bit_cast<int64_t>(mean));
    }
  }
}

std::optional<std::string> JobMessages::complaint() const {
  if (refused_ == 0) return std::nullopt;
  return format("ignored {} in {}, as {}", format_count(refused_, "line", "lines"), kEventsVariable, first_refusal_);
}

}  // namespace runmeter
