#pragma once

#include "analysis/figures.h"

namespace runmeter {

/// Fills in the job's GPUs, the host's, and the interconnect. Drops the events of GPUs that are not the job's.
void add_gpus(const Run& run, Figures& figures, Report& report);

}  // namespace runmeter
