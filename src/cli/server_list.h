#pragma once

#include <string>

#include "cli/commands.h"

namespace runmeter {

/// What `list` prints of a server's jobs.
Result<std::string> list_on_server(const std::string& server, const ReadArguments& arguments);

}  // namespace runmeter
