#pragma once

#include <cstdint>
#include <optional>

#include "collect/job_memory.h"
#include "collect/process_tree.h"
#include "collect/program_table.h"

namespace runmeter {

/// Which of the job's figures its processes must supply, because no cgroup or host counter does.
struct TreeDuties {
  bool cpu = true;
  bool memory = true;
  bool disk = true;
};

/// The job's figures from its processes. It looks at them at least once a second whatever the sampling interval, so
/// that means, peaks and program names do not depend on that.
class TreeSource final : public Source {
 public:
  TreeSource(const System& system, TreeScope scope, TreeDuties duties);

  void look(int64_t time_us) override;
  void sample(Readings& readings, Moment moment) override;

  /// Processes came or went, or memory moved, in the latest look.
  [[nodiscard]] bool in_flux() const { return in_flux_; }
  [[nodiscard]] const ProcessTree& processes() const { return tree_; }
  [[nodiscard]] int64_t cpu_us() const { return tree_.totals().cpu_us; }
  /// What we attached to has ended.
  [[nodiscard]] bool ended() const;

 private:
  /// Of the looks since the previous sample.
  struct Window {
    double used_area = 0;
    int64_t covered_us = 0;
    std::optional<int64_t> peak;
    std::optional<int64_t> processes;
    std::optional<int64_t> threads;
  };

  void look(int64_t time_us, bool last);
  void follow_memory(JobMemory& memory, int64_t elapsed_us, bool last);
  void count_tasks();
  void credit_members();
  void credit_reaped(const Reaped& child);
  void report_totals(Readings& readings, Moment moment) const;
  void report_memory(Readings& readings, Moment moment) const;

  std::optional<pid_t> ancestor_;
  bool started_by_us_;
  std::string_view why_partial_;  // unless we started it
  TreeDuties duties_;
  ProcessTree tree_;
  std::optional<JobMemory> memory_;
  ProgramTable programs_;

  std::optional<MemoryUse> latest_;
  Window window_;
  int64_t processes_ = 0;
  int64_t threads_ = 0;
  int64_t last_look_us_ = 0;
  bool looked_ = false;
  bool in_flux_ = false;
  bool only_one_process_ = true;
};

}  // namespace runmeter
