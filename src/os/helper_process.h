#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "os/file.h"

namespace runmeter {

/// One of our own programs, doing what might hang or crash. It shares no stream or process group with the job, writes
/// to a pipe that we read without waiting, and ends with this object without being waited for. It inherits our blocked
/// signals, so that one meant for the job's whole cgroup does not end it early.
class HelperProcess {
 public:
  static Result<std::unique_ptr<HelperProcess>> start(std::vector<std::string> command);
  HelperProcess(pid_t pid, File output, File lifeline);

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Appends what has come, waiting up to `timeout_ms` for the first of it. False once the helper has ended.
  bool read_into(std::string& bytes, int timeout_ms = 0);

 private:
  pid_t pid_;
  File output_;
  File lifeline_;
};

/// In a helper: has the kernel end this process when the one that started it does, however it is blocked.
void end_with_lifeline();

/// The path of one of our programs, which are installed side by side. Failing that, on PATH.
std::string sibling_program(const std::string& name);

/// Runs runmeterd on our streams, and returns its exit status.
Result<int> run_daemon(std::vector<std::string> arguments);

}  // namespace runmeter
