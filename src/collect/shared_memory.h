#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "collect/member.h"
#include "collect/page_pool.h"
#include "collect/time_budget.h"

namespace runmeter {

/// The job's anonymous and shared memory with each page counted once.
///
/// Anonymous pages are shared only within a family, the processes forked from one exec. So most jobs need no more than
/// the resident sizes, and smaps_rollup is read only where sharing is in doubt by enough to matter.
class SharedMemory {
 public:
  explicit SharedMemory(const Clock& clock) : clock_(&clock) {}

  /// Returns the job's memory after a look.
  int64_t update(const Members& members, const Members& departed);
  /// A measurement is waiting for its budget.
  [[nodiscard]] bool in_doubt() const { return in_doubt_; }
  /// Why sharing went unmeasured, so that the estimate may be low. Empty if it never did.
  [[nodiscard]] const std::string& shortfall() const { return shortfall_; }

 private:
  struct Group {
    PagePool pool;
    int64_t largest = 0;
    int64_t members = 0;
  };

  void follow(Member& member, const Members& members);
  void join(Member& member, const Members& members);
  void leave(Member& member);
  int64_t settle(const Members& members);
  void measure_if_needed(Group& group, const Members& members, int64_t family, int64_t job_bytes);

  const Clock* clock_;
  std::map<int64_t, Group> families_;
  Group shmem_;
  int64_t last_family_ = 0;
  bool in_doubt_ = false;
  std::string shortfall_;
  TimeBudget budget_;
};

/// Between vfork and exec a child shows its parent's memory as its own, in smaps too.
bool borrows_address_space(const Member& member);

}  // namespace runmeter
