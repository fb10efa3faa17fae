#include "cli/commands.h"
#include "cli/console.h"
#include "os/spawn.h"
#include "record/ci_environment.h"
#include "record/run_command.h"

namespace runmeter {

int command_run(RecordOptions options, const std::vector<std::string>& command) {
  for (const auto& warning : apply_runs_on(options)) notify(warning);
  if (!options.record) return complain_of_command(become(command));
  run_command(command, options, [&](const Outcome& outcome) { present(outcome, options.quiet); });
}

}  // namespace runmeter
