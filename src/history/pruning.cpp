#include "history/pruning.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "history/outbox.h"
#include "history/recording_reader.h"
#include "history/recording_writer.h"

namespace runmeter {
namespace {

constexpr int64_t kLongestPruning = 250 * kMillisecond;

Result<File> open_tally(const History& history) {
  auto file = File::open(history.home() + "/size", O_RDWR | O_CREAT);
  if (file) flock(file->descriptor(), LOCK_EX);
  return file;
}

void write_tally(const File& file, int64_t bytes) {
  // At a fixed width, one write replaces it whole.
  if (lseek(file.descriptor(), 0, SEEK_SET) == 0)
    static_cast<void>(file.write(format("{:>19}\n", std::max<int64_t>(bytes, 0))));
}

/// What a recorder that was killed was packing. Its live file holds the same.
void remove_abandoned_twins(const History& history) {
  for (const auto& name : list_directory(history.folder()).value_or(std::vector<std::string>{})) {
    if (!name.ends_with(kPackingSuffix)) continue;
    const auto file = File::open(format("{}/{}", history.folder(), name), O_RDONLY);
    if (file && status_of(*file).value_or(FileStatus{}).size > 0 && !is_being_written(*file))
      unlink(file->path().c_str());
  }
}

bool replace_with_summary(const History& history, const Entry& entry) {
  const auto path = history.path_of(entry);
  const auto reader = RecordingReader::open(path);
  if (!reader || (*reader)->recorder_alive()) return false;
  if (!replace_file(path, (*reader)->summary(), true)) return false;
  return std::rename(path.c_str(), history.path_of({.stem = entry.stem, .summary = true}).c_str()) == 0;
}

}  // namespace

std::optional<int64_t> add_to_tally(const History& history, int64_t bytes) {
  const auto file = open_tally(history);
  std::string text;
  if (!file || !file->read_next(text, 32)) return std::nullopt;
  const auto before = parse_count(trim(text));
  if (!before) return std::nullopt;
  write_tally(*file, *before + bytes);
  return *before + bytes;
}

int64_t prune(const History& history, int64_t limit_bytes, std::string_view current_id, const Clock& clock) {
  // One run prunes at a time, and the others do not wait for it.
  const auto turn = File::open(history.home() + "/pruning.lock", O_RDWR | O_CREAT);
  if (!turn || is_being_written(*turn)) return 0;
  flock(turn->descriptor(), LOCK_EX);
  remove_abandoned_twins(history);

  std::vector<std::pair<Entry, int64_t>> full;  // newest first
  int64_t total = 0;
  for (auto& entry : history.entries().value_or(std::vector<Entry>{})) {
    const auto status = entry.summary ? std::nullopt : status_of(history.path_of(entry));
    if (!status) continue;
    total += space_for(status->size);
    full.emplace_back(std::move(entry), space_for(status->size));
  }

  // Going a tenth below the limit spares the following runs this work.
  const int64_t goal = total > limit_bytes ? limit_bytes - (limit_bytes / 10) : total;
  const int64_t deadline_us = clock.monotonic_us() + kLongestPruning;
  const Outbox outbox(history);
  int64_t pruned = 0;
  for (; !full.empty() && total > goal && clock.monotonic_us() < deadline_us; full.pop_back()) {
    const auto& [entry, space] = full.back();
    if (entry.id() == current_id || outbox.find(std::string(entry.id())) || !replace_with_summary(history, entry))
      continue;
    total -= space;
    ++pruned;
  }
  if (const auto tally = open_tally(history)) write_tally(*tally, total);
  return pruned;
}

}  // namespace runmeter
