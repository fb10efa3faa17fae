#pragma once

#include "analysis/curves.h"
#include "analysis/report.h"
#include "render/json_values.h"

namespace runmeter {

/// The run's charts on their one time axis, thinned until they take about `budget_bytes`.
Json plot_json(const Report& report, const std::vector<Series>& series, Curves curves, size_t budget_bytes);

}  // namespace runmeter
