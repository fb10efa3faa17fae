#pragma once

#include <span>

#include "analysis/verdict.h"

namespace runmeter {

inline constexpr size_t kRunsForSizing = 50;

/// The size of the job's next run, from its last kRunsForSizing. `runs` is oldest first.
Advice size_next_run(std::span<const PastRun> runs);

}  // namespace runmeter
