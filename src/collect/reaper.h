#pragma once

#include <sys/types.h>

#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "collect/parse_process.h"
#include "collect/source.h"
#include "collect/totals.h"

namespace runmeter {

/// A child that we waited for: the command, or an orphan of the job.
struct Reaped {
  pid_t pid = 0;
  std::optional<ProcessStat> stat;
  std::optional<int64_t> own_cpu_us;
  Totals totals;                 // with those of its descendants
  int64_t high_water_bytes = 0;  // of the largest among them
};

/// Waits for children on one thread and hands their exact totals to the thread that samples.
class Reaper {
 public:
  /// `strangers` were our children before the job began.
  Reaper(System system, std::vector<pid_t> strangers) : system_(std::move(system)), strangers_(std::move(strangers)) {}

  /// Returns the status of a child that has ended.
  int reap(pid_t pid);
  void add(Reaped child);
  /// Calls `start`, which returns the id of a child that is not the job's, or 0. It cannot be waited for before that is
  /// noted.
  void add_stranger(const std::function<pid_t()>& start);
  /// Holds every child that had vanished from /proc by the time of the call.
  std::vector<Reaped> take();
  [[nodiscard]] bool is_stranger(pid_t pid) const;

 private:
  System system_;
  mutable std::recursive_mutex mutex_;
  std::vector<pid_t> strangers_;
  std::vector<Reaped> reaped_;
};

}  // namespace runmeter
