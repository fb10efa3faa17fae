#pragma once

#include <string>

#include "gpu/poll_schedule.h"

namespace runmeter {

/// The whole life of the helper process that scrapes a dcgm-exporter.
[[noreturn]] void run_dcgm_helper(const PollSchedule& schedule, const std::string& url);

}  // namespace runmeter
