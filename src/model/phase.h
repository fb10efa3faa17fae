#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace runmeter {

inline constexpr size_t kMaxPhases = 2000;

/// A phase's beginning, which has a name, or its end. Phases are numbered in the order of their beginnings' marks.
struct PhaseMark {
  int64_t phase = 0;
  int64_t time_us = 0;
  std::string name;
  std::optional<int64_t> parent;
  std::optional<int64_t> bytes;  // that the job says it moved
  std::optional<int64_t> exit_code;

  bool operator==(const PhaseMark&) const = default;
};

struct Phase {
  std::string name;
  std::optional<size_t> parent;  // an earlier phase
  int64_t from_us = 0;
  std::optional<int64_t> to_us;
  std::optional<int64_t> bytes;
  std::optional<int64_t> exit_code;
};

/// Applies marks in order. A phase whose beginning was lost to damage has no name.
void apply_marks(std::span<const PhaseMark> marks, std::vector<Phase>& phases);

}  // namespace runmeter
