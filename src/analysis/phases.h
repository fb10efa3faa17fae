#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/run.h"

namespace runmeter {

/// What the whole job used while a phase lasted, so phases that overlap count the same use.
struct Meanwhile {
  std::optional<double> cpu_seconds;
  std::optional<double> peak_bytes;
  std::optional<double> read_bytes;
  std::optional<double> write_bytes;
  std::optional<double> received_bytes;
  std::optional<double> sent_bytes;
  std::optional<double> gpu_seconds;
};

struct PhaseUse {
  std::string name;
  std::optional<size_t> parent;  // in the same list
  size_t lane = 0;               // below its parent's, and free of other phases meanwhile
  double from_s = 0;
  double to_s = 0;
  bool ended = false;  // otherwise it lasts as long as the run
  std::optional<int64_t> bytes;
  std::optional<int64_t> exit_code;
  Meanwhile used;

  [[nodiscard]] double seconds() const { return to_s - from_s; }
};

/// The phases of one name under one parent's name, such as every epoch.
struct PhaseGroup {
  std::string path;  // "train / epoch"
  std::string name;
  std::optional<size_t> parent;  // in the same list
  size_t depth = 0;
  int64_t count = 0;
  int64_t failures = 0;
  bool ended = true;   // all of them
  double seconds = 0;  // in which any of them ran
  std::optional<double> bytes;
  Meanwhile used;
};

/// In the order of their beginnings.
std::vector<PhaseUse> list_phases(const Run& run, const Digest& digest, double duration_s);
/// Each is followed by its children.
std::vector<PhaseGroup> group_phases(const std::vector<PhaseUse>& phases);

}  // namespace runmeter
