#pragma once

#include <memory>
#include <unordered_set>

#include "collect/lineage.h"
#include "collect/member.h"

namespace runmeter {

/// Tells the steps of a job from their neighbours on a shared runner.
///
/// A step's totals go to the runner that waits for it, which is not the job's. What the runner gains is taken for the
/// job's wherever it cannot be a neighbour's. That makes a step's last moment and the briefest steps count.
class JobBorder {
 public:
  JobBorder(System system, JobScope scope);

  /// Of a process whose parent is not the job's.
  bool admits(const Process& process, bool first_look);
  /// Before each sweep of the job's processes.
  void read_runner();
  /// After a look: what the runner has gained from the job.
  Totals take_gain(const Members& members, const Members& departed);

 private:
  [[nodiscard]] bool is_present(pid_t pid) const { return system_.clock->process_cpu_us(pid).has_value(); }
  bool root_has_ended();
  void find_runner(const Members& members);

  System system_;
  JobScope scope_;
  std::unique_ptr<Process> runner_;
  Totals taken_;                          // the runner's children's totals at the last look
  std::unordered_set<pid_t> neighbours_;  // the runner's other children
  bool had_neighbours_ = false;
};

}  // namespace runmeter
