#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "collect/source.h"

namespace runmeter {

/// Finds new processes without walking /proc. The kernel hands out ids in order and says which it gave last, so only
/// the ids in between need a look, and on a quiet host there are none.
class PidWatch {
 public:
  /// The first call reports the ids from `first_pid` on, or all of them.
  PidWatch(const System& system, std::optional<pid_t> first_pid);

  /// In rising order: every process that began since the previous call, and perhaps older ones.
  std::vector<pid_t> find_new();
  /// The latest call showed that nothing on the host had forked since the one before.
  [[nodiscard]] bool quiet() const { return quiet_; }

 private:
  std::optional<pid_t> read_last_pid();

  System system_;
  PolledFile load_;
  std::optional<pid_t> last_pid_;
  std::vector<pid_t> unborn_;
  bool quiet_ = false;
};

/// False where /proc is missing, or belongs to another PID namespace and so gives our ids to other processes.
bool proc_shows_our_processes(const Root& root);

std::vector<pid_t> list_all_processes(const Root& root);
std::vector<pid_t> list_children(const Root& root, pid_t parent);

}  // namespace runmeter
