#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/report.h"
#include "base/result.h"

namespace runmeter {

/// The address, below /api/v1, of the runs that ended before this one or are its history while it runs.
std::string history_query(const Identity& identity, const std::optional<std::string>& branch = {},
                          std::optional<double> ended_unix_s = {});

/// Oldest first, each once.
std::vector<PastRun> merge_histories(std::vector<PastRun> local, const std::vector<PastRun>& remote);

/// A server's runs, read through runmeterd. An error's code is the HTTP status, or 0 if there was no answer.
class RemoteHistory {
 public:
  explicit RemoteHistory(std::string server) : server_(std::move(server)) {}

  [[nodiscard]] Result<std::string> get(const std::string& address) const;
  [[nodiscard]] Result<std::vector<PastRun>> find_past(const std::string& query) const;
  /// The path of a copy that lasts as long as this process. With a token that reads only history, it is a summary.
  [[nodiscard]] Result<std::string> fetch_recording(const std::string& id, bool running = false) const;
  /// The job's last run that has ended, likewise.
  [[nodiscard]] Result<std::string> fetch_last_ended(const std::string& name,
                                                     const std::optional<std::string>& project) const;
  /// By a name, an id or the start of one; by nothing, the latest.
  [[nodiscard]] Result<std::string> find(const std::string& run, const std::optional<std::string>& project,
                                         const std::function<void(std::string_view)>& tell) const;

 private:
  [[nodiscard]] Result<std::string> ask(const std::string& address) const;

  std::string server_;
};

}  // namespace runmeter
