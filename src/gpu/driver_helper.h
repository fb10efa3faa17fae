#pragma once

#include "gpu/poll_schedule.h"
#include "os/root.h"

namespace runmeter {

/// Whether starting the helper could find anything.
bool has_gpu_driver(const Root& root);

/// The whole life of the helper process that talks to GPU drivers.
[[noreturn]] void run_driver_helper(const PollSchedule& schedule);

}  // namespace runmeter
