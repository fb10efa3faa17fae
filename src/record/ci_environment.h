#pragma once

#include <optional>
#include <string>

#include "model/ci_job.h"
#include "os/line_reader.h"
#include "os/root.h"
#include "record/options.h"

namespace runmeter {

/// This process's own variables.
Variables own_variables();

/// The CI or batch job that this process runs in.
std::optional<CiJob> find_ci_job(const Root& root);

/// The log of GitHub's runner, if that is among our ancestors.
std::optional<LineReader> open_runner_log(const Root& root);

/// Completes `options` from the runner's label, which is the flag's or else the variable's. Returns the warnings.
std::vector<std::string> apply_runs_on(RecordOptions& options);

}  // namespace runmeter
