#pragma once

#include <string>
#include <vector>

namespace runmeter {

/// `words` follow the program's name. Returns the exit status.
int run_command_line(std::vector<std::string> words);

}  // namespace runmeter
