#pragma once

#include <string>
#include <vector>

#include "import/imported_run.h"
#include "import/table.h"
#include "model/samples.h"

namespace runmeter {

inline constexpr std::string_view kTimeColumns = "unix_s unix_ms timestamp time elapsed_s";

struct ImportedSeries {
  Run run;
  Block samples;                   // all of them
  std::vector<std::string> notes;  // how the columns were taken
};

/// A table with a row for each moment.
Result<ImportedSeries> read_series_table(const Table& table, const ImportOptions& options);

}  // namespace runmeter
