#pragma once

#include "analysis/report.h"
#include "render/text_table.h"

namespace runmeter {

/// A row for each group of phases: the `most` longest, in their order.
TextTable tabulate_phases(const Report& report, size_t most);

}  // namespace runmeter
