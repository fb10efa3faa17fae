#pragma once

#include "analysis/report.h"

namespace runmeter {

/// `recorder_alive` tells a run that is still going from one whose recorder died.
Report analyse(const Run& run, const Digest& digest, bool recorder_alive);

}  // namespace runmeter
