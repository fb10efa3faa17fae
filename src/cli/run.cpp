#include "cli/commands.h"
#include "cli/console.h"
#include "record/run_command.h"

namespace runmeter {

void command_run(const RecordOptions& options, const std::vector<std::string>& command) {
  run_command(command, options, [&](const Outcome& outcome) { present(outcome, options.quiet); });
}

}  // namespace runmeter
