#pragma once

#include <vector>

#include "render/summary.h"

namespace runmeter {

/// A compact summary leaves out the resources that were not touched.
std::vector<ResourceRow> resource_rows(const Report& report, Detail detail);

}  // namespace runmeter
