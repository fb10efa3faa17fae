#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "collect/parse_process.h"
#include "model/ci_job.h"
#include "os/root.h"

namespace runmeter {

struct Ancestor {
  pid_t pid = 0;
  ProcessStat stat;
};

/// From `first` upwards, as far as they can be seen.
std::vector<Ancestor> list_ancestors(const Root& root, pid_t first);
/// The same, less launchers such as `timeout` at the start.
std::vector<Ancestor> list_callers(const Root& root, pid_t parent);

/// The NAME=VALUE that a process was started with, each between two null bytes. Empty if it is another user's.
std::string read_environment(const Root& root, pid_t pid);
std::optional<std::string> find_setting(std::string_view environment, std::string_view name);
bool has_settings(std::string_view environment, std::span<const std::string> settings);

/// The first file that a process has open whose path `wanted` accepts.
std::optional<std::string> find_open_file(const Root& root, pid_t pid, bool (*wanted)(std::string_view path));

/// A job of several steps, which we did not start.
struct JobScope {
  std::optional<pid_t> root;       // it and its descendants are the job's
  std::vector<pid_t> runners;      // nearest first; the first that lives starts the job's later steps
  std::vector<std::string> marks;  // as in CiMarks
  std::optional<pid_t> owner;      // when it ends, the job is over
  bool steps_follow_closely = false;
};

/// From the ancestors of the command that starts the recording.
JobScope find_job_scope(const Root& root, std::span<const Ancestor> ancestors, const CiMarks& marks);

}  // namespace runmeter
