#include "cli/find_run.h"

#include <algorithm>

#include "base/format.h"
#include "cli/console.h"
#include "config/settings.h"
#include "history/recording_reader.h"
#include "record/ci_environment.h"
#include "record/remote_history.h"

namespace runmeter {
namespace {

/// Of the CI job that we run in, if that has any. A whole job comes after the commands inside it, once it has ended.
std::optional<std::string> find_own_latest(const History& history, const Filter& filter) {
  constexpr size_t kRunsSearched = 256;
  const auto job = find_ci_job(Root());
  auto entries = history.entries().value_or(std::vector<Entry>{});
  entries.resize(std::min(entries.size(), kRunsSearched));
  std::optional<std::string> latest;
  int64_t written_us = 0;
  for (const auto& entry : entries) {
    auto path = history.path_of(entry);
    const auto identity = read_identity(path);
    if (!identity || (job && identity->ci != job) || !history.matches(entry, filter)) continue;
    const auto status = status_of(path).value_or(FileStatus{});
    if (identity->target == Target::job || identity->target == Target::runner) {
      if (!latest) return path;
      const auto whole = status.modified_unix_us >= written_us && !entry.summary ? read_report_quickly(path) : fail("");
      return whole && whole->state == State::finished ? path : latest;
    }
    if (latest) continue;
    latest = path;
    written_us = status.modified_unix_us;
  }
  return latest;
}

}  // namespace

Result<std::string> find_run(const ReadArguments& arguments, bool prefer_running) {
  const auto home = find_home();
  if (!home) return status_of(arguments.run) ? Result<std::string>(arguments.run) : fail(home.error());
  const History history(*home);
  if (prefer_running && !status_of(arguments.run)) {
    auto filter = arguments.filter;
    if (!arguments.run.empty()) filter.name = arguments.run;
    if (auto running = history.find_latest_running(filter)) return *running;
  }
  if (auto own = arguments.run.empty() ? find_own_latest(history, arguments.filter) : std::nullopt) return *own;
  return history.find(arguments.run, arguments.filter.project);
}

Result<std::string> choose_later(const Result<std::string>& local, const Result<std::string>& remote) {
  if (!remote && !local) return fail(format("{}. On the server: {}", local.error().message, remote.error().message));
  if (!remote || !local) return local ? local : remote;
  const auto started = [](const std::string& path) { return read_identity(path).value_or(Identity{}).started_unix_us; };
  return started(*remote) > started(*local) ? remote : local;
}

Result<std::string> find_run_anywhere(const ReadArguments& arguments) {
  auto local = find_run(arguments, false);
  const auto server = load_settings().value_or(Settings{}).server;
  const auto& run = arguments.run;
  if (!server ||
      (local && (run.empty() || *local == run || read_identity(*local).value_or(Identity{}).id.starts_with(run))))
    return local;
  return choose_later(local, RemoteHistory(*server).find(run, arguments.filter.project, notify));
}

}  // namespace runmeter
