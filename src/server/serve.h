#pragma once

#include "base/result.h"
#include "server/options.h"

namespace runmeter {

/// Until SIGINT or SIGTERM.
Result<> serve(ServerOptions options);

}  // namespace runmeter
