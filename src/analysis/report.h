#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/gpu_report.h"
#include "analysis/phases.h"
#include "analysis/usage.h"
#include "analysis/verdict.h"
#include "model/run.h"

namespace runmeter {

enum class State : uint8_t { running, finished, lost, queued };

/// The tightest of the bounds on a resource.
struct Limit {
  enum class Source : uint8_t { request, cgroup, cpuset, host };

  double amount = 0;
  Source source = Source::host;

  /// It was set for the job, and is not just the size of the machine.
  [[nodiscard]] bool allotted() const { return source != Source::host; }
};

struct ProgramUse {
  std::string name;
  double cpu_seconds = 0;
  std::optional<int64_t> peak_bytes;
  std::optional<int64_t> processes;
  bool remainder = false;  // stands for many programs
};

inline constexpr std::string_view kNotRecorded = "not in this recording";

/// Why a figure is missing or inexact.
struct Remark {
  std::string figure;  // its path in the JSON report, such as "memory.peak_bytes"
  std::string reason;
};

/// A series under the user's own name.
struct OwnSeries {
  std::string name;
  Usage usage;
};

/// The one result of analysis. Every output format only presents it.
struct Report {
  Identity identity;
  Hardware hardware;
  Cloud cloud;
  State state = State::finished;
  double duration_s = 0;
  bool untimed = false;
  int64_t samples = 0;
  double last_sample_s = 0;             // where each Usage's timeline ends
  std::optional<double> recent_from_s;  // where its recent steps begin
  std::optional<int64_t> exit_code;
  std::optional<int64_t> signal;
  std::optional<bool> oom_killed;
  bool cancelled = false;
  bool failed = false;  // by a scheduler's word, whatever the exit code

  std::optional<Limit> cpu_limit;
  Usage cpu;
  std::vector<float> cpu_profile;
  std::optional<double> user_seconds;
  std::optional<double> system_seconds;
  Usage throttled;
  std::optional<double> throttled_fraction;
  std::optional<double> unattributed_seconds;  // on a shared runner: the host's CPU time that is not the job's for sure

  std::optional<Limit> memory_limit;
  Usage memory;
  Usage cache;
  Usage swap;
  Usage cgroup_charge;
  std::optional<double> oom_kills;
  std::optional<double> minor_faults;
  std::optional<double> major_faults;

  Usage disk_read;
  Usage disk_write;
  Usage space;
  std::optional<double> space_growth_bytes;
  Usage workdir_used;
  Usage workdir_free;
  Usage received;
  Usage sent;
  Usage processes;
  Usage threads;
  std::vector<ProgramUse> programs;
  std::vector<PhaseUse> phases;
  int64_t unrecorded_phases = 0;
  std::vector<OwnSeries> own_series;
  std::vector<CacheUse> caches;
  std::optional<std::string> work_elsewhere;  // why the figures may miss most of the job
  std::optional<GpuUse> gpu;
  std::optional<std::string> gpu_problem;  // a source that was needed gave nothing
  std::optional<Interconnect> interconnect;

  struct Host {
    Usage cpu;
    Usage iowait;
    Usage steal;
    Usage memory;
    Usage cache;
    Usage swap;
    Usage disk_read;
    Usage disk_write;
    Usage pressure_cpu;
    Usage pressure_memory;
    Usage pressure_memory_full;
    Usage pressure_io;
    Usage pressure_io_full;
    std::vector<GpuDeviceUse> gpus;
  } host;

  Usage recorder_cpu;
  std::optional<double> recorder_bytes;

  std::vector<Event> events;
  std::vector<Remark> unavailable;
  std::vector<Remark> lower_bounds;
  Damage damage;
  bool pruned = false;

  std::optional<Sharing> sharing;
  Verdict verdict;  // empty until `judge` has made it
};

}  // namespace runmeter
