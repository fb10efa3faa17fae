#pragma once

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

  bool operator==(const SeriesDigest&) const = default;
};

/// All that a report needs of the samples, and what stays of them when a run is pruned.
struct Digest {
  int64_t samples = 0;
  int64_t last_time_us = 0;
  std::vector<SeriesDigest> series;

  bool operator==(const Digest&) const = default;
};

}  // namespace runmeter
