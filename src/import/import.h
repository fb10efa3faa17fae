#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "import/imported_run.h"
#include "import/series_table.h"

namespace runmeter {

using Imported = std::variant<std::vector<ImportedRun>, ImportedSeries>;

/// Tells the kind of table from its header. Runs come oldest first, each once.
Result<Imported> import_table(std::string_view text, const ImportOptions& options);

}  // namespace runmeter
