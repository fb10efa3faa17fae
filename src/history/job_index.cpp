#include "history/job_index.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "analysis/past.h"
#include "analysis/sizing.h"
#include "base/format.h"
#include "base/hash.h"
#include "base/units.h"
#include "format/index_codec.h"
#include "history/recording_reader.h"
#include "os/mapped_file.h"

namespace runmeter {
namespace {

/// Runs of one job may end at the same moment.
constexpr size_t kEndingTogether = 16;

std::string folder_of(const History& history) { return history.home() + "/jobs"; }
std::string mark_of(const History& history) { return folder_of(history) + "/complete"; }
std::string path_of(const History& history, std::string_view name) {
  return format("{}/{}", folder_of(history), stable_id(name));
}

void append(const History& history, std::string_view name, std::string_view bytes) {
  const auto open = [&] { return File::open(path_of(history, name), O_WRONLY | O_CREAT | O_APPEND); };
  auto file = open();
  if (!file && file.error().code == ENOENT) file = make_directory(folder_of(history)).and_then(open);
  if (file) static_cast<void>(file->write(bytes));
}

/// A run that was noted at its start and never again is still going, or its recorder was killed.
void settle(const History& history, std::string_view name, PastRun& run) {
  const auto path = find_recording(history, run);
  if (!path) return;
  if (const auto file = File::open(*path, O_RDONLY); !file || is_being_written(*file)) return;
  const auto report = read_report_quickly(*path);
  if (!report || report->identity.id != run.id) return;
  run = to_past_run(*report);
  index_run(history, name, run);
}

/// Each ended run once, oldest first.
std::vector<PastRun> read_runs(const History& history, std::string_view name, std::string_view bytes) {
  auto entries = decode_past_runs(bytes);
  std::unordered_map<std::string, size_t> places;
  std::vector<std::pair<double, size_t>> order;
  for (size_t index = 0; index < entries.size(); ++index) {
    const auto [first, added] = places.try_emplace(entries[index].id, index);
    if (added) {
      order.emplace_back(0, index);
    } else {
      entries[first->second] = std::move(entries[index]);
    }
  }
  for (auto& [ended, index] : order) {
    if (entries[index].fate == Fate::started) settle(history, name, entries[index]);
    ended = ended_unix_s(entries[index]);
  }
  std::ranges::sort(order);
  std::vector<PastRun> runs;
  runs.reserve(order.size());
  for (const auto& [ended, index] : order) {
    if (entries[index].fate != Fate::started) runs.push_back(std::move(entries[index]));
  }
  return runs;
}

std::vector<PastRun> read_all(const History& history, std::string_view name) {
  return read_runs(history, name, MappedFile::open(path_of(history, name)).value_or(MappedFile()).bytes());
}

std::vector<PastRun> keep_those_before(const History& history, std::vector<PastRun> runs, const Report& report,
                                       const std::optional<std::string>& branch) {
  const auto& identity = report.identity;
  auto end = std::ranges::find(runs, identity.id, &PastRun::id);
  if (end == runs.end() && report.state != State::running && identity.started_unix_us > 0) {
    const double ended = to_seconds(identity.started_unix_us) + report.duration_s;
    end = std::ranges::upper_bound(runs, ended, {}, [](const PastRun& run) { return ended_unix_s(run); });
  }
  const HistoryChoice choice{identity.of_pull_request(), branch};
  std::vector<PastRun> kept;
  for (auto run = std::make_reverse_iterator(end); run != runs.rend() && kept.size() < kRunsForSizing; ++run) {
    if (choice.takes(*run) && run->project == identity.project && find_recording(history, *run))
      kept.push_back(std::move(*run));
  }
  std::ranges::reverse(kept);
  return kept;
}

}  // namespace

std::optional<std::string> find_recording(const History& history, const PastRun& run) {
  auto entry = History::entry_for({.id = run.id, .started_unix_us = run.started_unix_us}, false);
  for (const bool summary : {false, true}) {
    entry.summary = summary;
    if (auto path = history.path_of(entry); access(path.c_str(), F_OK) == 0) return path;
  }
  return std::nullopt;
}

void index_run(const History& history, std::string_view name, const PastRun& run) {
  std::string bytes;
  append_past_run(bytes, run);
  append(history, name, bytes);
}

void index_runs(const History& history, std::string_view name, const std::vector<PastRun>& runs) {
  const auto earlier = read_all(history, name);
  std::string bytes;
  std::unordered_set<std::string_view> given;
  for (const auto& run : runs) {
    append_past_run(bytes, run);
    given.insert(run.id);
  }
  // A recorder reads only the end of the file, so the latest runs of each project are put there again.
  std::map<std::string_view, size_t> counts;
  std::vector<const PastRun*> latest;
  for (const auto& run : std::views::reverse(earlier)) {
    if (!given.contains(run.id) && ++counts[run.project] <= kRunsForSizing + kEndingTogether) latest.push_back(&run);
  }
  for (const auto* run : std::views::reverse(latest)) append_past_run(bytes, *run);
  append(history, name, bytes);
}

void complete_index(const History& history) {
  if (status_of(mark_of(history)) || !status_of(history.folder()) || access(history.home().c_str(), W_OK) != 0) return;
  auto entries = history.entries().value_or(std::vector<Entry>{});
  std::ranges::reverse(entries);
  std::map<std::string, std::vector<PastRun>> jobs;
  for (const auto& entry : entries) {
    const auto report = read_report_quickly(history.path_of(entry));
    if (!report) continue;
    auto& run = jobs[report->identity.name].emplace_back(to_past_run(*report));
    if (report->state == State::running) run.fate = Fate::started;
  }
  for (const auto& [name, runs] : jobs) index_runs(history, name, runs);
  mark_index(history, true);
}

void mark_index(const History& history, bool complete) {
  if (!complete) {
    unlink(mark_of(history).c_str());
  } else if (make_directory(folder_of(history))) {
    static_cast<void>(File::open(mark_of(history), O_WRONLY | O_CREAT));
  }
}

std::vector<PastRun> find_runs_before(const History& history, const Report& report,
                                      const std::optional<std::string>& branch) {
  const auto& name = report.identity.name;
  const auto file = MappedFile::open(path_of(history, name)).value_or(MappedFile());
  const auto bytes = file.bytes();
  for (size_t tail = branch ? bytes.size() : 8 * kKiB;; tail *= 2) {
    auto runs = read_runs(history, name, bytes.substr(bytes.size() - std::min(tail, bytes.size())));
    // Only the latest runs are sure to be at the file's end, so an older one needs all of it.
    const auto latest = std::span(runs).last(std::min(runs.size(), kEndingTogether));
    if (tail < bytes.size() && report.state != State::running &&
        std::ranges::count(latest, report.identity.id, &PastRun::id) == 0) {
      tail = bytes.size();
      continue;
    }
    auto kept = keep_those_before(history, std::move(runs), report, branch);
    if (kept.size() == kRunsForSizing || tail >= bytes.size()) return kept;
  }
}

std::optional<std::string> find_last_ended(const History& history, std::string_view name,
                                           const std::optional<std::string>& project) {
  const auto runs = read_all(history, name);
  for (const auto& run : std::views::reverse(runs)) {
    if (auto path = project.value_or(run.project) == run.project ? find_recording(history, run) : std::nullopt)
      return path;
  }
  return std::nullopt;
}

}  // namespace runmeter
