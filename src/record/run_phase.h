#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/job_message.h"
#include "os/spawn.h"

namespace runmeter {

/// Where the recording that this process runs inside takes messages.
std::optional<std::string> find_events_file();

/// Tells that recording, if there is one.
void tell_recorder(JobMessage message);

/// A command that runs as a phase. From its creation on, signals are kept for the command.
class PhaseCommand {
 public:
  PhaseCommand(std::string events_file, const std::string& name);

  [[nodiscard]] const std::string& id() const { return id_; }
  void tell(std::span<const JobMessage> messages) const;
  /// A failure ends the phase.
  [[nodiscard]] Result<pid_t> start(const std::vector<std::string>& command, std::vector<std::string> settings = {},
                                    int error_stream = STDERR_FILENO) const;
  /// Passes signals on, and returns the status from wait.
  static int wait_for(pid_t command);
  /// Ends the phase, and this process as the command ended.
  [[noreturn]] void exit_like(int wait_status) const;

 private:
  void end(int exit_code) const;

  std::string events_file_;
  std::string id_;
  InheritedSignals signals_;
};

/// Runs the command as a phase, and ends as it does. Outside a recording, this process simply becomes the command.
/// Returns only if it cannot be run.
Error run_phase(const std::string& name, std::vector<std::string> command);

}  // namespace runmeter
