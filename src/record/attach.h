#pragma once

#include <functional>
#include <optional>

#include "collect/sources.h"
#include "record/options.h"

namespace runmeter {

/// Records something that is already running, until it ends, `duration_us` has passed, or SIGINT, SIGTERM or SIGHUP
/// comes. It sends the subject no signal.
Result<Outcome> attach(const Subject& subject, RecordOptions options, std::optional<int64_t> duration_us,
                       const std::function<void(const Identity&)>& on_start);

}  // namespace runmeter
