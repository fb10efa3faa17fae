#pragma once

#include <string>

#include "cli/commands.h"

namespace runmeter {

/// The path of the recording that RUN names. With `prefer_running`, a running one comes first.
Result<std::string> find_run(const ReadArguments& arguments, bool prefer_running);

}  // namespace runmeter
