#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace runmeter {

/// What a run's figures are worth as evidence of the job's size. The numbers are stored.
enum class Fate : uint8_t {
  started = 0,  // nothing is known yet
  succeeded = 1,
  failed = 2,   // it may have stopped before its peak
  cut_off = 3,  // lost, stopped, still running or seen in part: it may have needed all that it was given
  killed = 4,   // by SIGKILL, with nothing to tell whether for lack of memory
  out_of_memory = 5,
  unmeasured = 6,  // its work ran elsewhere
};

/// The little that advice and comparison need of a run.
struct PastRun {
  std::string id;
  std::string project;
  int64_t started_unix_us = 0;
  Fate fate = Fate::started;
  std::optional<double> duration_s;
  std::optional<double> mean_cores;
  std::optional<double> peak_cores;
  std::optional<double> given_cpus;
  bool cpus_allotted = false;
  std::vector<float> cpu_profile;
  std::optional<double> mean_bytes;
  std::optional<double> peak_bytes;
  std::optional<double> given_bytes;  // only where a limit was set for the job
  std::optional<int64_t> gpus;        // that it used; where that is not known, that it held
  std::optional<double> gpu_utilization;
  std::optional<double> gpu_peak_bytes;  // on one device
  std::optional<double> gpu_total_bytes;
  bool gpu_preallocated = false;
  std::string branch;
  bool of_pull_request = false;

  /// Its load is the job's: it succeeded, or ran long past any start-up.
  [[nodiscard]] bool shows_load() const { return fate == Fate::succeeded || duration_s >= 600; }

  bool operator==(const PastRun&) const = default;
};

/// Which of a job's runs make the history of another. Those of pull requests count only for other pull requests, and
/// not at all where a branch is named.
struct HistoryChoice {
  bool for_pull_request = false;
  std::optional<std::string> branch;

  [[nodiscard]] bool takes(const PastRun& run) const {
    return branch ? !run.of_pull_request && run.branch == *branch : !run.of_pull_request || for_pull_request;
  }
};

/// What a job's runs are ordered by. Those with no date tie, and so keep their order.
double ended_unix_s(const auto& run) {
  return run.started_unix_us > 0 ? (static_cast<double>(run.started_unix_us) / 1e6) + run.duration_s.value_or(0) : 0;
}

}  // namespace runmeter
