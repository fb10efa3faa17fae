#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <memory>
#include <optional>

#include "os/process_group.h"
#include "os/signal_witness.h"

namespace runmeter {

/// Stands in for the command towards whoever started us: passes on each signal once, stops when it stops, and collects
/// the job's orphans. All signals must be blocked.
class Supervisor {
 public:
  /// Must wait for the dead child and return its status.
  using Reaper = std::function<int(pid_t)>;

  /// `on_message` is called for the signal that an Inbox asked for.
  Supervisor(pid_t command, Reaper reap, std::function<void()> on_message = {})
      : command_(command), reap_(std::move(reap)), on_message_(std::move(on_message)), group_(command) {}

  /// Returns the command's status from wait.
  int wait_for_exit();

 private:
  siginfo_t next_signal();
  std::optional<int> collect_children();
  void stop_with_command(int signal);
  void pass_on(const siginfo_t& signal);

  pid_t command_;
  Reaper reap_;
  std::function<void()> on_message_;
  ProcessGroup group_;
  long pause_ms_ = 2;  // A command that ends sooner than this is spared the cost of a witness.
  bool witness_tried_ = false;
  std::unique_ptr<SignalWitness> witness_;
};

/// Makes orphaned descendants our children, so that their totals come to us.
void adopt_orphans();
/// Of a process that was started with some, as by `helper & exec runmeter`.
bool has_children();

}  // namespace runmeter
