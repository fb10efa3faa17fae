#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/job_message.h"

namespace runmeter {

/// Turns what Nix writes with --log-format internal-json back into a log for people, and into phases and cache events.
class NixLog {
 public:
  static constexpr std::string_view kPrefix = "@nix ";

  enum class BuildLogs : uint8_t { plain, named, on_failure };

  struct Options {
    std::string phase_id;  // of the whole command
    BuildLogs build_logs = BuildLogs::plain;
    bool evaluates = true;
    bool uploads = false;  // it asks caches what they lack, not what they can give
    bool color = false;
    bool quiet = false;
  };

  struct Output {
    std::string text;
    std::vector<JobMessage> messages;
  };

  NixLog(Options options, int64_t unix_us);

  /// Nix's records have no times, so each is dated as it is read.
  void take(std::string_view line, int64_t unix_us);
  void finish(int64_t unix_us);
  Output take_output() { return std::exchange(output_, {}); }
  [[nodiscard]] bool evaluating() const { return evaluating_; }

  /// The counters in the file that NIX_SHOW_STATS writes.
  static std::vector<JobMessage> read_statistics(std::string_view json);

 private:
  struct Record;

  struct Activity {
    int64_t type = 0;
    int64_t from_us = 0;
    std::string phase_id;  // empty if it is no phase
    std::string path;
    std::string cache;
    bool sends = false;
    bool in_stage = false;  // of a build, such as configurePhase
    std::optional<int64_t> bytes;
    std::deque<std::string> last_lines;
  };

  struct Cache {
    std::set<std::string> asked;
    std::set<std::string> given;
    std::set<std::string> taken;
    int64_t wait_us = 0;
    int64_t copied_bytes = 0;  // unpacked
    int64_t downloaded_bytes = 0;
    int64_t sent_bytes = 0;
  };

  void start(const Record& record);
  void start_copy(const Record& record, Activity& activity);
  void start_transfer(const Record& record, Activity& activity);
  void stop(uint64_t id);
  void take_result(const Record& record, Activity& activity);
  void take_message(const Record& record);
  void begin_phase(Activity& activity, const std::string& name, const std::string& parent_id);
  void end_evaluation();
  [[nodiscard]] std::string outer_phase(int64_t type, std::string_view path) const;
  void print(std::string_view line);

  Options options_;
  int64_t now_us_;
  bool evaluating_;
  bool realises_ = false;
  int64_t open_queries_ = 0;
  Activity queries_;  // one phase stands for all that overlap
  int64_t phases_ = 0;
  std::map<uint64_t, Activity> activities_;
  std::deque<Activity> ended_builds_;
  std::map<std::string, Cache> caches_;
  Output output_;
};

}  // namespace runmeter
