#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/run.h"

namespace runmeter {

inline constexpr const char* kRunsOnVariable = "RUNMETER_RUNS_ON";

/// A runner's label in its packed form, as in machine/gpu=l4/metrics_interval=5.
struct RunsOn {
  bool record = true;
  std::optional<int64_t> interval_us;
  std::optional<double> cpus;
  std::optional<bool> spot;
  bool rented = false;        // it describes a machine that was rented for the job
  std::vector<Label> labels;  // all that has a value, except the keys for recording and the bad values
  std::vector<std::string> warnings;
};

/// Never fails: a bad value gets a warning, and its default.
RunsOn parse_runs_on(std::string_view text);

/// The same label with these keys set, or for an empty value left out.
std::string rewrite_runs_on(std::string_view text, std::vector<Label> changes);

}  // namespace runmeter
