#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/run.h"

namespace runmeter {

/// What the user says about a file that is imported. It wins over the file.
struct ImportOptions {
  std::optional<std::string> name;
  std::optional<std::string> project;
  Request request;
  Cloud cloud;
  std::vector<Label> mappings;  // of a series: column, and what it is
  std::string default_name;
  std::string default_project;
};

/// One row of another tool's history. Figures are for one node.
struct ImportedRun {
  std::string_view source;
  std::string id;  // the same whenever the row is read
  std::string name;
  std::string project;
  int64_t started_unix_us = 0;
  std::optional<double> duration_s;
  std::optional<double> mean_cores;
  std::optional<double> peak_bytes;
  std::string_view why_peak_is_low;
  std::optional<double> read_bytes;
  std::optional<double> write_bytes;
  Request request;
  Layout layout;
  Ending ending;
};

/// Sets the ending from a scheduler's word for it, such as COMPLETED or OUT_OF_MEMORY, where the exit status does not
/// already say as much. False for a run that has not ended.
bool apply_state(std::string_view state, Ending& ending);

/// A run with a digest and no samples.
Run to_run(const ImportedRun& row, const ImportOptions& options);

}  // namespace runmeter
