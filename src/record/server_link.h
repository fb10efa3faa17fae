#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collect/reaper.h"
#include "history/outbox.h"
#include "model/past_run.h"
#include "os/helper_process.h"

namespace runmeter {

/// Marks a recording as unsent, and has a helper process stream it to a server. Nothing here fails or waits, except
/// `finish` for a moment.
class ServerLink {
 public:
  ServerLink(std::string server, const Identity& identity, const std::string& path, Reaper* reaper);

  /// Now and then, so that the helper's pipe does not fill.
  void listen(int timeout_ms = 0);
  /// Once the recording is complete. Returns what the user should know.
  std::optional<std::string> finish(const std::string& saved_path);
  void discard();

  /// The job's earlier runs on the server.
  [[nodiscard]] const std::vector<PastRun>& history() const { return history_; }

 private:
  void send_from(const std::string& path);

  Unsent unsent_;
  std::string history_query_;
  Reaper* reaper_;
  std::optional<Outbox> outbox_;
  std::unique_ptr<HelperProcess> helper_;
  std::string unread_;
  std::string problem_ = "it did not answer in time";
  std::vector<PastRun> history_;
  bool ended_ = false;
  bool delivered_ = false;
  bool backlog_done_ = false;
};

}  // namespace runmeter
