#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace runmeter {

/// Runs a Nix command as a phase, and tells the recorder what it did inside. Outside a recording, this process simply
/// becomes the command. Returns only if it cannot be run.
Error run_nix(std::vector<std::string> command);

}  // namespace runmeter
