#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/checkup.h"
#include "os/root.h"

namespace runmeter {

/// NVML, amdgpu and dcgm-exporter, through the same helpers that a recording uses.
std::vector<Checkup> examine_gpus(const Root& root, const std::optional<std::string>& dcgm_url);

}  // namespace runmeter
