#pragma once

#include <functional>
#include <memory>

#include "collect/source.h"

namespace runmeter {

/// The host's CPU, memory and pressure stall.
std::unique_ptr<Source> make_host_source(const System& system);

/// What recording itself costs. `own_cpu_before_us` was spent before it began, perhaps by a shell that executed us.
std::unique_ptr<Source> make_recorder_source(const System& system, int64_t own_cpu_before_us,
                                             std::function<int64_t()> helper_cpu_us);

/// Repeats the host's readings as the job's, for a recording of the whole host. It must be sampled after them.
std::unique_ptr<Source> make_host_as_job_source(const System& system);

}  // namespace runmeter
