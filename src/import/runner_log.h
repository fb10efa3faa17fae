#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/job_message.h"

namespace runmeter {

/// The diagnostic log of GitHub's runner, which is the only place where a hook can learn of a job's name, steps and
/// result. The runner has masked the secrets in it.
class RunnerLog {
 public:
  static bool is_its_path(std::string_view path);
  static std::optional<std::string> find_job_name(std::string_view line);

  /// The beginning or end of a step, if the line tells of one.
  std::optional<JobMessage> take(std::string_view line);
  std::vector<JobMessage> end_current_step();
  /// The step that runs now began before the recording, and is not told of.
  void skip_current_step() { running_ = false; }
  /// As `stop --status` takes it. Empty until a step has ended.
  [[nodiscard]] const std::string& job_status() const { return job_status_; }

 private:
  std::string step_;
  bool running_ = false;
  std::string job_status_;
};

}  // namespace runmeter
