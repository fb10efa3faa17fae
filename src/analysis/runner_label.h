#pragma once

#include <string>

#include "analysis/report.h"

namespace runmeter {

/// The run's runner label, changed to rent what the advice asks for. Empty if the run had none.
std::string advise_runner_label(const Report& report, const Advice& advice);

}  // namespace runmeter
