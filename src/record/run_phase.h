#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/job_message.h"

namespace runmeter {

/// To the recording that this process runs in, if there is one.
void tell_recorder(JobMessage message);

/// Runs `command` as a phase, and ends this process as the command ended. Returns only if it cannot be run.
Error run_phase(const std::string& name, std::vector<std::string> command);

}  // namespace runmeter
