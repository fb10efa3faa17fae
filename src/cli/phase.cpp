#include <csignal>

#include "base/format.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "record/run_nix.h"
#include "record/run_phase.h"

namespace runmeter {

int command_phase(const std::string& name, const std::vector<std::string>& command) {
  return complain_of_command(run_phase(name, command));
}

int command_nix(const std::vector<std::string>& command) { return complain_of_command(run_nix(command)); }

int command_tell(const std::string& line) {
  const auto message = parse_message(line);
  // An empty value from a grep is no reason to stop a script that runs with set -e.
  if (!message) return complain({format("ignoring '{}': {}", line, message.error().message)}, 0);
  std::signal(SIGXFSZ, SIG_IGN);
  tell_recorder(*message);
  return 0;
}

}  // namespace runmeter
