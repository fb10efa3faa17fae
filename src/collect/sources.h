#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "collect/space_source.h"
#include "collect/tree_source.h"

namespace runmeter {

/// What to measure.
struct Subject {
  Target target = Target::command;
  pid_t pid = 0;             // of a command or a process
  Reaper* reaper = nullptr;  // for a command
  std::string cgroup;
  JobScope job;
};

struct SourceOptions {
  int64_t started_us = 0;  // on the monotonic clock
  int64_t own_cpu_before_us = 0;
  int64_t interval_us = 0;
  std::optional<std::string> dcgm_url;
  std::optional<int64_t> requested_gpus;
  bool labelled_gpu = false;
};

/// Every source that a subject needs, in the order in which they are read.
class Sources {
 public:
  /// Fails only for a process or cgroup that does not exist.
  static Result<Sources> open(const System& system, const Subject& subject, const SourceOptions& options);

  void look(int64_t time_us);
  void sample(Readings& readings, Moment moment);
  TreeSource& tree() { return *tree_; }
  /// Complete after the first sample.
  [[nodiscard]] Machine machine() const;

 private:
  Sources() = default;

  template <class T>
  T& add(std::unique_ptr<T> source) {
    auto& added = *source;
    sources_.push_back(std::move(source));
    return added;
  }

  std::vector<std::unique_ptr<Source>> sources_;
  TreeSource* tree_ = nullptr;
  SpaceSource* space_ = nullptr;
  Machine machine_;
};

}  // namespace runmeter
