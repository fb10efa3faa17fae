#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/job_message.h"

namespace runmeter {

/// The last build in a .ninja_log, to which Ninja appends each build with no mark between them.
class NinjaLog {
 public:
  explicit NinjaLog(int64_t started_unix_us) : started_unix_us_(started_unix_us) {}

  void take(std::string_view line);
  [[nodiscard]] bool empty() const { return targets_.empty(); }
  /// Phases under `parent_id` for the `most` longest targets, and for the longest stretch in which one ran alone. The
  /// log's times count from an unknown moment, so they are placed by when its last line was written.
  [[nodiscard]] std::vector<JobMessage> to_phases(const std::string& parent_id, int64_t written_unix_us,
                                                  size_t most) const;

 private:
  struct Target {
    std::string name;
    int64_t from_ms = 0;
    int64_t to_ms = 0;
  };

  [[nodiscard]] std::optional<Target> find_hold_up() const;

  int64_t started_unix_us_;
  std::vector<Target> targets_;  // in the order of their ends
  std::string last_command_;
};

}  // namespace runmeter
