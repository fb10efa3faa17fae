#pragma once

#include <optional>
#include <vector>

namespace runmeter {

/// A series in the units that people read: seconds and cores, watts, shares from 0 to 1. Empty means not known.
struct Usage {
  std::optional<double> total;
  std::optional<double> mean;
  std::optional<double> peak;
  std::optional<double> first;
  std::optional<double> latest;
  std::vector<float> timeline;
  std::vector<float> recent;
};

}  // namespace runmeter
