#include "cli/commands.h"
#include "cli/console.h"
#include "os/spawn.h"
#include "record/run_phase.h"

namespace runmeter {

int command_phase(const std::string& name, const std::vector<std::string>& command) {
  const auto error = run_phase(name, command);
  return complain({"cannot run " + error.message}, exit_status_of(error));
}

int command_tell(const JobMessage& message) {
  tell_recorder(message);
  return 0;
}

}  // namespace runmeter
