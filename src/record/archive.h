#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "history/history.h"
#include "history/recording_writer.h"
#include "model/past_run.h"
#include "os/clock.h"

namespace runmeter {

/// Keeps one run: in the history, or in the user's file with a summary in the history. Nothing here fails. What goes
/// wrong becomes a notice, and the run goes on unsaved.
class Archive {
 public:
  /// Without a `history_limit`, nothing is pruned.
  Archive(const Identity& identity, const std::optional<std::string>& output, std::optional<int64_t> history_limit);

  void add_sample(const Run& run, const Sample& sample);
  void add_block(const Run& run, const Block& block);
  void finish(const Run& run, const Block& rest);
  void discard(const Identity& identity);
  /// Empty if nothing is being written that can be read back.
  [[nodiscard]] std::string live_path() const {
    return writer_ && writer_->path() != "/dev/null" ? writer_->path() : "";
  }
  [[nodiscard]] const std::string& saved_path() const { return saved_path_; }
  /// Enters the run among its job's, if the history has it.
  void index(const Identity& identity, const PastRun& run) const;
  /// After `finish`.
  void keep_history_within_limit(const Run& run, const Clock& clock);

  std::vector<std::string> take_notices() { return std::exchange(notices_, {}); }

 private:
  Result<> open_in_history(const Identity& identity);
  void link_from_history(const Identity& identity);
  void rescue(const Identity& identity);
  [[nodiscard]] std::string history_path(const Identity& identity, bool summary) const;
  void stop_writing(const Error& error);
  std::optional<int64_t> update_tally();

  Result<History> history_;
  std::optional<int64_t> history_limit_;
  std::unique_ptr<RecordingWriter> writer_;
  std::string saved_path_;
  bool in_history_ = false;
  bool linked_ = false;
  bool saved_any_ = false;
  int64_t size_ = 0;
  int64_t tallied_ = 0;
  std::vector<std::string> notices_;
};

}  // namespace runmeter
