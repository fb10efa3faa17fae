#pragma once

#include <map>
#include <string>
#include <vector>

#include "collect/process_tree.h"
#include "model/job_message.h"
#include "os/file.h"

namespace runmeter {

/// Makes a phase of each Ninja among the job's processes, and when it ends, of the targets in its log.
class NinjaWatch {
 public:
  explicit NinjaWatch(System system) : system_(std::move(system)) {}

  void look(const ProcessTree& tree, std::vector<JobMessage>& messages);
  void finish(std::vector<JobMessage>& messages);

 private:
  struct Build {
    pid_t pid = 0;
    std::string phase_id;  // empty for one that is not told of
    std::string log;
    bool log_is_open = false;
    int64_t started_unix_us = 0;
    int64_t seen_unix_us = 0;
  };

  Build begin(const Process& ninja, std::vector<JobMessage>& messages);
  void follow(Build& build) const;
  void end(const Build& build, std::vector<JobMessage>& messages);

  System system_;
  std::vector<Build> builds_;
  // Of the run's phases, so that many builds leave room for the job's own.
  size_t builds_left_ = 100;
  size_t targets_left_ = 900;
  std::map<std::string, FileStatus> read_;  // each log as it was when last read
};

}  // namespace runmeter
