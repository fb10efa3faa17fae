#pragma once

#include <cstdint>
#include <optional>

#include "collect/process_tree.h"
#include "collect/shared_memory.h"

namespace runmeter {

struct MemoryUse {
  int64_t used = 0;
  int64_t peak = 0;  // since the previous look
  int64_t cache = 0;
  int64_t swap = 0;
};

/// The job's memory at each look, and the spikes in between that the kernel's high-water marks give away.
class JobMemory {
 public:
  /// Unless `from_start`, the marks that processes have at the first look were set before the recording.
  JobMemory(const System& system, bool from_start);

  /// Also brings each member's peak up to date.
  MemoryUse update(const ProcessTree& tree);
  /// Another update may tell more even if no process has changed.
  [[nodiscard]] bool in_doubt() const { return shared_.in_doubt(); }
  [[nodiscard]] const std::string& shortfall() const { return shared_.shortfall(); }
  /// Files that are no longer mapped have raised the mark of a job's only process, and a spike could hide below it.
  [[nodiscard]] bool mark_is_inflated() const;
  /// The most that `child` or one of its descendants needed, if no look saw as much. `last_seen` may be null.
  std::optional<int64_t> unseen_peak(const Reaped& child, const Member* last_seen);

 private:
  int64_t find_spike(const Member& member);
  int64_t without_file_pages(int64_t resident, int64_t held_before, int64_t faults);
  std::optional<int64_t> read_huge_faults();

  Root root_;
  SharedMemory shared_;
  bool trust_marks_;
  bool counts_faults_ = false;
  std::optional<int64_t> huge_faults_at_start_;
  int64_t highest_mark_ = 0;
  int64_t most_file_bytes_ = 0;
  int64_t last_file_bytes_ = 0;
  int64_t highest_peak_ = 0;
};

}  // namespace runmeter
