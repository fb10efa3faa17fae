#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace runmeter {

/// A series in fixed space. For a counter, all but the total are rates in its unit per second.
struct SeriesDigest {
  std::optional<int64_t> total;  // counters only
  std::optional<double> mean;
  std::optional<double> peak;
  std::optional<double> first;
  std::optional<double> latest;
  std::vector<float> timeline;  // equal steps from the start to the last sample; NaN where nothing is known
  std::vector<float> recent;    // of a long run, finer steps from `recent_from_us` on
  std::vector<float> profile;   // of the job's CPU, pairs: a number of busy cores, and the share of the time at it

  bool operator==(const SeriesDigest&) const = default;
};

/// What the job used while a phase lasted.
struct PhaseDigest {
  std::optional<double> cpu_us;
  std::optional<double> read_bytes;
  std::optional<double> write_bytes;
  std::optional<double> received_bytes;
  std::optional<double> sent_bytes;
  std::optional<double> peak_bytes;
  std::optional<double> gpu_usage_ppm;

  bool operator==(const PhaseDigest&) const = default;
};

/// All that a report needs of the samples, and what stays of them when a run is pruned.
struct Digest {
  static constexpr unsigned kRecentStepBits = 26;  // 67 s
  static constexpr int64_t kRecentSteps = 64;

  static size_t timeline_points(int64_t samples) {
    return static_cast<size_t>(std::clamp<int64_t>(samples, 2, 65) - 1);
  }

  int64_t samples = 0;
  int64_t last_time_us = 0;
  std::vector<SeriesDigest> series;
  std::optional<int64_t> recent_from_us;
  std::vector<PhaseDigest> phases;

  bool operator==(const Digest&) const = default;
};

}  // namespace runmeter
