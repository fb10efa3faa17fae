#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/report.h"

namespace runmeter {

/// The busiest and the largest programs by falling CPU time, then remainders that make the rows add up to the total.
std::vector<ProgramUse> rank_programs(std::vector<Program> programs, std::optional<double> total_cpu_seconds);

/// A program of the job that is known to hand its work to a daemon, such as docker.
std::optional<std::string> find_daemon_client(const std::vector<Program>& programs);

}  // namespace runmeter
