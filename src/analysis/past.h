#pragma once

#include <span>

#include "analysis/report.h"

namespace runmeter {

/// What later runs of the job need to know of this one.
PastRun to_past_run(const Report& report);

/// `past` is oldest first.
Comparison compare_with(std::span<const PastRun> past);

}  // namespace runmeter
