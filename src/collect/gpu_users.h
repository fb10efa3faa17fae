#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "collect/process_tree.h"

namespace runmeter {

bool in_host_pid_namespace(const Root& root);

/// Ties what a driver says of processes to the job.
class GpuUsers {
 public:
  GpuUsers(const System& system, const ProcessTree& tree);

  /// Drivers give the host's process ids, or some of each kind, so inside a PID namespace a match means nothing.
  [[nodiscard]] bool trusts_pids() const { return trusts_pids_; }
  /// Also true of a process that was the job's at a recent poll and has ended since.
  bool is_ours(int64_t pid, int64_t time_us);
  /// The GPU nodes in /dev that the job has had open. Looked for anew now and then, within a time budget.
  const std::set<std::string>& opened_nodes(int64_t time_us);

 private:
  System system_;
  const ProcessTree* tree_;
  bool trusts_pids_;
  std::map<int64_t, int64_t> last_seen_us_;  // by process id
  std::set<std::string> opened_;
  int64_t next_scan_us_ = 0;
};

}  // namespace runmeter
