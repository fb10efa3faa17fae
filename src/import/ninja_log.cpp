#include "import/ninja_log.h"

#include <algorithm>
#include <tuple>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"

namespace runmeter {
namespace {

constexpr size_t kMostTargets = 1'000'000;
constexpr int64_t kLongestBuildMs = int64_t{1} << 40U;

/// CMake puts each object below CMakeFiles/TARGET.dir, which would push its name out of a narrow table.
std::string shorten(std::string_view path) {
  const size_t from = path.find("CMakeFiles/");
  const size_t to = path.find(".dir/", from);
  return to == std::string_view::npos ? std::string(path) : format("{}{}", path.substr(0, from), path.substr(to + 5));
}

}  // namespace

void NinjaLog::take(std::string_view line) {
  const auto from_ms = parse_count(take_until(line, '\t'));
  const auto to_ms = parse_count(take_until(line, '\t'));
  const auto modified_ns = parse_count(take_until(line, '\t'));
  const auto output = take_until(line, '\t');
  if (!from_ms || !to_ms || !modified_ns || *from_ms > *to_ms || *to_ms > kLongestBuildMs || output.empty()) return;
  if (!targets_.empty() && *to_ms < targets_.back().to_ms) targets_.clear();
  // Until an output is newer than Ninja itself, the lines are an earlier build's.
  if (targets_.empty() && *modified_ns / 1000 < started_unix_us_) return;
  // A command with several outputs has a line for each.
  const bool same_command = std::exchange(last_command_, line) == line && !targets_.empty() &&
                            targets_.back().from_ms == *from_ms && targets_.back().to_ms == *to_ms;
  if (!same_command && targets_.size() < kMostTargets) targets_.push_back({shorten(output), *from_ms, *to_ms});
}

std::optional<NinjaLog::Target> NinjaLog::find_hold_up() const {
  std::vector<std::tuple<int64_t, bool, size_t>> edges;  // time, whether it begins, target
  for (size_t index = 0; index < targets_.size(); ++index) {
    if (targets_[index].from_ms == targets_[index].to_ms) continue;
    edges.emplace_back(targets_[index].from_ms, true, index);
    edges.emplace_back(targets_[index].to_ms, false, index);
  }
  std::ranges::sort(edges);
  Target longest;
  size_t running = 0;
  size_t sum_of_indices = 0;  // of the running, which is the index itself when there is one
  int64_t previous_ms = 0;
  for (const auto& [time_ms, begins, index] : edges) {
    if (running == 1 && time_ms - previous_ms > longest.to_ms - longest.from_ms)
      longest = {"waiting for " + targets_[sum_of_indices].name, previous_ms, time_ms};
    running = begins ? running + 1 : running - 1;
    sum_of_indices = begins ? sum_of_indices + index : sum_of_indices - index;
    previous_ms = time_ms;
  }
  const bool matters = longest.to_ms - longest.from_ms >= std::max<int64_t>(100, targets_.back().to_ms / 20);
  return matters && targets_.size() > 1 ? std::optional(longest) : std::nullopt;
}

std::vector<JobMessage> NinjaLog::to_phases(const std::string& parent_id, int64_t written_unix_us, size_t most) const {
  if (targets_.empty()) return {};
  std::vector<Target> listed(std::min(targets_.size(), most));
  const auto shortness = [](const Target& target) { return target.from_ms - target.to_ms; };
  std::ranges::partial_sort_copy(targets_, listed, {}, shortness, shortness);
  if (auto hold_up = find_hold_up()) listed.insert(listed.begin(), std::move(*hold_up));

  const auto date = [&](int64_t time_ms) {
    return written_unix_us - ((targets_.back().to_ms - time_ms) * kMillisecond);
  };
  std::vector<JobMessage> messages;
  for (const auto& target : listed) {
    const auto id = parent_id + "-target";
    messages.push_back({.name = target.name, .unix_us = date(target.from_ms), .id = id, .parent_id = parent_id});
    messages.push_back({.verb = JobMessage::Verb::end, .unix_us = date(target.to_ms), .id = id});
  }
  return messages;
}

}  // namespace runmeter
