#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "analysis/summarizer.h"
#include "collect/sources.h"
#include "config/settings.h"
#include "os/environment.h"
#include "os/inbox.h"
#include "record/archive.h"
#include "record/cadence.h"
#include "record/ccache_watch.h"
#include "record/job_messages.h"
#include "record/ninja_watch.h"
#include "record/options.h"
#include "record/server_link.h"

namespace runmeter {

inline constexpr const char* kRunIdVariable = "RUNMETER_RUN_ID";

/// What is known of a run at the moment that it starts.
struct Launch {
  std::string id;
  int64_t monotonic_us = 0;
  int64_t unix_us = 0;
  int64_t own_cpu_us = 0;
  Subject subject;
  std::vector<std::string> command;
  RecordOptions options;
  std::optional<CiJob> ci;
  std::shared_ptr<Inbox> inbox;

  static Launch now(const Clock& clock, RecordOptions options, std::string id = random_id());
};

/// The NAME=VALUE with which the job, and the tools in it, find the recording.
std::vector<std::string> settings_for_job(const Launch& launch);

/// Takes one run from its first sample to its report. It never sleeps: the caller calls `step` when it is due.
class Recorder {
 public:
  /// Takes the first sample. Fails only if there is nothing to record.
  static Result<std::unique_ptr<Recorder>> start(const System& system, const Launch& launch);
  Recorder(const System& system, const Launch& launch, const Result<Settings>& loaded, Sources sources);

  /// On the monotonic clock.
  [[nodiscard]] int64_t next_step_us() const {
    return started_us_ + std::min({next_sample_us_, next_look_us_, next_listen_us_});
  }
  /// Also early, when the inbox has signalled.
  void step();
  /// As if the job had written them now.
  void tell(std::span<const JobMessage> messages);
  [[nodiscard]] bool subject_ended() { return sources_.tree().ended(); }

  /// Takes the last sample and writes nothing, so that the report does not depend on a disk.
  Report conclude(Ending ending);
  /// Completes the recording, tends the history, and unless quiet gives the report its verdict.
  void save(Report& report);
  /// In place of those two: keeps nothing.
  void discard();
  std::vector<std::string> take_notices();
  /// Empty if the run was not saved.
  [[nodiscard]] std::string saved_path() const { return archive_->saved_path(); }

  [[nodiscard]] const Identity& identity() const { return run_.identity; }

 private:
  void listen(int64_t now_us);
  bool take_messages(Inbox::Unfinished unfinished, bool late);
  void take_last_messages();
  void watch_tools();
  void sample_edges(size_t marks_before, int64_t now_us);
  void take_sample(int64_t time_us, Moment moment);

  const Clock* clock_;
  int64_t started_us_;
  int64_t suspended_us_;  // since boot
  Settings settings_;
  bool quiet_;
  Run run_;
  Readings readings_;
  Sources sources_;
  std::shared_ptr<Inbox> inbox_;
  JobMessages messages_;
  NinjaWatch ninja_;
  std::optional<CcacheWatch> ccache_;
  Cadence cadence_;
  std::unique_ptr<Archive> archive_;
  std::optional<ServerLink> link_;
  Summarizer summarizer_;
  Block block_;
  bool started_up_ = false;
  bool paused_ = false;  // in listening
  int64_t samples_ = 0;
  int64_t next_sample_us_ = 0;
  int64_t next_look_us_ = 0;
  int64_t next_listen_us_ = std::numeric_limits<int64_t>::max();
  int64_t listening_debt_us_ = 0;
  std::vector<std::string> notices_;
};

}  // namespace runmeter
