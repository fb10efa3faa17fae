// runmeterd holds whatever uses the network or a database, so that runmeter need not link it. Users type only runmeter.

#include <exception>

#include "cli/console.h"
#include "daemon/commands.h"

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto status = runmeter::run_helper(words);
  return status ? *status : runmeter::run_daemon_command_line(words);
} catch (const std::exception& error) {
  return runmeter::complain({error.what()});
}
