#include "record/attach.h"

#include "base/format.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "record/ci_environment.h"

namespace runmeter {

int command_attach(RecordOptions options, const Subject& subject, std::optional<int64_t> duration_us) {
  for (const auto& warning : apply_runs_on(options)) notify(warning);
  if (!options.record) return complain({"metrics=false, so nothing is recorded"}, 0);
  const auto outcome = attach(subject, options, duration_us, [&](const Identity& identity) {
    if (!options.quiet) notify(format("recording {}; Ctrl-C ends the recording and nothing else", identity.name));
  });
  if (!outcome) return complain(outcome.error());
  present(*outcome, options.quiet);
  return 0;
}

}  // namespace runmeter
