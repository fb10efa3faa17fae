#include "cli/commands.h"
#include "cli/console.h"
#include "record/run_command.h"

namespace runmeter {

void command_run(const RecordArguments& arguments, const std::vector<std::string>& command) {
  run_command(command, arguments.options, [&](const Outcome& outcome) { present(outcome, arguments.quiet); });
}

}  // namespace runmeter
