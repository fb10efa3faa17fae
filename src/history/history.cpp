#include "history/history.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <functional>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "history/recording_reader.h"
#include "os/root.h"

namespace runmeter {
namespace {

constexpr std::string_view kSuffix = ".runmeter";
constexpr std::string_view kSummarySuffix = ".summary.runmeter";
/// An id's start this long is not also someone's job name, so the names need not be searched first.
constexpr size_t kUnmistakableId = 8;

bool is_link(const std::string& path) { return !Root().link_target(path).empty(); }

}  // namespace

std::string_view Entry::id() const { return std::string_view(stem).substr(stem.rfind('-') + 1); }

std::string History::path_of(const Entry& entry) const {
  return format("{}/{}{}", folder_, entry.stem, entry.summary ? kSummarySuffix : kSuffix);
}

Entry History::entry_for(const Identity& identity, bool summary) {
  auto time = format_utc(identity.started_unix_us);
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  return {.stem = format("{}-{}", time, identity.id), .summary = summary};
}

Result<std::vector<Entry>> History::entries() const {
  auto names = list_directory(folder_);
  std::vector<Entry> entries;
  if (!names) return names.error().code == ENOENT ? Result<std::vector<Entry>>(entries) : fail(names.error());
  for (auto& name : *names) {
    if (!name.ends_with(kSuffix)) continue;
    const bool summary = name.ends_with(kSummarySuffix);
    name.resize(name.size() - (summary ? kSummarySuffix : kSuffix).size());
    entries.push_back({.stem = std::move(name), .summary = summary});
  }
  std::ranges::sort(entries, std::greater{}, &Entry::stem);
  return entries;
}

bool History::matches(const Entry& entry, const Filter& filter) const {
  if (!filter.name && !filter.project && !is_link(path_of(entry))) return true;
  const auto identity = read_identity(path_of(entry));
  if (identity ? !identity->id.empty() && identity->id != entry.id() && is_link(path_of(entry))
               : identity.error().code == ENOENT)
    return false;
  if (!filter.name && !filter.project) return true;
  const auto is_named = [&](const std::string& name) {
    return identity->name == name || (identity->ci && identity->name.ends_with(std::string(kCommandInJob) + name));
  };
  return identity && is_named(filter.name.value_or(identity->name)) &&
         filter.project.value_or(identity->project) == identity->project;
}

Result<std::string> History::find(const std::string& run, const std::optional<std::string>& project) const {
  // A run named after its script, train.py say, is not the file of that name.
  const auto file = run.empty() ? std::nullopt : status_of(run);
  if (file && !file->directory && (!file->regular || read_identity(run))) return run;

  const auto all = entries();
  if (!all) return fail(all.error());
  const auto prefix = to_lower(run);
  std::vector<const Entry*> by_id;
  for (const auto& entry : *all) {
    if (!run.empty() && entry.id().starts_with(prefix)) by_id.push_back(&entry);
  }
  if (by_id.empty() || run.size() < kUnmistakableId) {
    const Filter filter{.name = run.empty() ? std::nullopt : std::optional(run), .project = project};
    const auto named = std::ranges::find_if(*all, [&](const Entry& entry) { return matches(entry, filter); });
    if (named != all->end()) return path_of(*named);
  }
  if (by_id.size() == 1) return path_of(*by_id.front());
  if (!by_id.empty())
    return fail(format("{} runs have an id that starts with '{}'; give more of it", by_id.size(), run));
  if (file && !file->directory) return run;  // Opening it will say what is wrong with it.
  const auto where = project ? format("project '{}'", *project) : folder_;
  if (run.empty()) return fail(format("no runs in {} yet; record one with: runmeter run -- COMMAND", where));
  return fail(format("'{}' is no file, and no run's name or id in {}; see runmeter list", run, where));
}

std::optional<std::string> History::find_latest_running(const Filter& filter) const {
  for (const auto& entry : entries().value_or(std::vector<Entry>{})) {
    if (entry.summary) continue;
    const auto file = File::open(path_of(entry), O_RDONLY);
    if (file && is_being_written(*file) && matches(entry, filter)) return file->path();
  }
  return std::nullopt;
}

}  // namespace runmeter
