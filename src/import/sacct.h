#pragma once

#include <vector>

#include "import/imported_run.h"
#include "import/table.h"

namespace runmeter {

inline constexpr std::string_view kJobIdColumns = "jobid jobidraw";

/// One run for each Slurm job that has ended, with its steps folded in.
Result<std::vector<ImportedRun>> read_sacct(const Table& table);

}  // namespace runmeter
