#include "record/job_messages.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "base/escape.h"
#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"

namespace runmeter {

namespace {

/// A child cannot begin first, but its clock may have been read this long before its parent's line was.
constexpr int64_t kClockSlack = 20 * kMillisecond;

/// A phase that began under one command is nothing to another that runs beside it.
bool is_in_scope(const std::string& parent_id, const JobMessage& message) {
  return parent_id.empty() || message.parent_id.empty() || parent_id == message.parent_id;
}

}  // namespace

void JobMessages::take(std::string_view lines, Now now) {
  struct Line {
    std::string_view text;
    Result<JobMessage> message;
    int64_t time_us = 0;
  };
  std::vector<Line> read;
  while (!lines.empty()) {
    if (const auto text = trim(take_line(lines)); !text.empty()) read.push_back({text, parse_message(text)});
  }
  // A line with no time was written no later than the next that has one, unless that one was dated far back.
  const int64_t earliest_us = std::max(std::exchange(taken_us_, now.time_us), now.time_us - kSecond);
  int64_t latest_us = now.time_us;
  for (auto& line : std::views::reverse(read)) {
    const auto unix_us = line.message ? line.message->unix_us : std::nullopt;
    // By its age, so that only a step of the wall clock since the line was written could misplace it.
    line.time_us = unix_us ? now.time_us - std::clamp<int64_t>(now.unix_us - *unix_us, 0, now.time_us) : latest_us;
    if (line.time_us >= earliest_us) latest_us = std::min(latest_us, line.time_us);
  }
  for (const auto& line : read) {
    const auto applied =
        line.message.and_then([&](const JobMessage& message) { return apply(message, line.time_us, now.late); });
    if (!applied && refused_++ == 0)
      first_refusal_ = format("'{}': {}", clip(printable(line.text.substr(0, 256)), 60), applied.error().message);
  }
}

Result<> JobMessages::apply(const JobMessage& message, int64_t time_us, bool late) {
  if (message.verb == JobMessage::Verb::metric || message.verb == JobMessage::Verb::count) return measure(message);
  if (message.verb == JobMessage::Verb::cache) return tally(message);
  if (late && !message.unix_us && run_.unrecorded_phases == 0) ++late_marks_;
  if (message.verb == JobMessage::Verb::end) return end(message, time_us);
  begin(message, time_us);
  return {};
}

void JobMessages::begin(const JobMessage& message, int64_t time_us) {
  OpenPhase phase{.id = message.id, .name = message.name, .parent_id = message.parent_id};
  if (std::cmp_less(phases_, kMaxPhases)) {
    const auto parent = std::ranges::find_if(std::views::reverse(open_), [&](const OpenPhase& open) {
      // Phases with ids may run side by side, so one of those takes only a child that names it or can know nothing.
      if (!open.id.empty()) return open.id == message.parent_id || (message.parent_id.empty() && message.id.empty());
      // The same name again is another thread's.
      return open.name != message.name && open.from_us - time_us < kClockSlack && is_in_scope(open.parent_id, message);
    });
    if (parent != open_.rend() && parent->from_us - time_us < kClockSlack) time_us = std::max(time_us, parent->from_us);
    phase.from_us = time_us;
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
  auto phase = std::ranges::find_if(std::views::reverse(open_), [&](const OpenPhase& open) {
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

Result<> JobMessages::tally(const JobMessage& message) {
  auto& caches = run_.caches;
  auto known = std::ranges::find(caches, message.name, &CacheUse::name);
  if (known == caches.end()) {
    if (caches.size() == kMaxCaches) return fail(format("a job may have {} caches", kMaxCaches));
    known = caches.insert(known, {.name = message.name});
  }
  known->add(message.cache);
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
