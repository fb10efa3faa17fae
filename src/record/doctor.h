#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/checkup.h"

namespace runmeter {

/// Tries every source for real. It takes a few seconds at most, whatever hangs.
std::vector<Checkup> examine_machine(const std::optional<std::string>& dcgm_url);

}  // namespace runmeter
