#pragma once

#include <vector>

#include "import/imported_run.h"
#include "import/table.h"

namespace runmeter {

inline constexpr std::string_view kPeakColumns = "peak_rss_bytes peak_rss";

/// A Nextflow trace, or a plain table with a row for each run.
Result<std::vector<ImportedRun>> read_task_table(const Table& table);

}  // namespace runmeter
