#pragma once

#include "analysis/report.h"
#include "render/text_table.h"

namespace runmeter {

TextTable tabulate_caches(const Report& report);

}  // namespace runmeter
