#pragma once

#include <string>

#include "cli/commands.h"

namespace runmeter {

/// The path of the recording that RUN names. With `prefer_running`, a running one comes first.
Result<std::string> find_run(const ReadArguments& arguments, bool prefer_running);
/// With a server set, the later of this machine's run and the server's. By nothing, this machine's latest if it has
/// any.
Result<std::string> find_run_anywhere(const ReadArguments& arguments);
Result<std::string> choose_later(const Result<std::string>& local, const Result<std::string>& remote);

}  // namespace runmeter
