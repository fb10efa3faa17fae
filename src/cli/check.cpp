#include <unistd.h>

#include "cli/assess.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/find_run.h"
#include "history/recording_reader.h"
#include "render/json.h"
#include "render/terminal_verdict.h"

namespace runmeter {

int command_check(const ReadArguments& arguments, Budgets budgets) {
  // A gate that fell back on other thresholds would pass what the user meant it to stop.
  const auto settings = load_settings();
  if (!settings) return complain(settings.error(), kBadUsage);
  auto report = find_run(arguments, false).and_then(read_report);
  if (!report) return complain(report.error(), kBadUsage);
  for (const std::string_view prefix : {"refs/heads/", "origin/"}) {
    if (budgets.baseline && budgets.baseline->starts_with(prefix)) budgets.baseline->erase(0, prefix.size());
  }
  const auto assessor = open_assessor(*settings);
  report->verdict = assessor.assess(*report, assessor.find_past(*report, budgets.baseline));
  if (budgets.baseline && !budgets.regression) budgets.regression = settings->thresholds.regression;
  const auto checks = check_budgets(*report, budgets);
  const int status =
      print(arguments.json ? render_json(*report, checks) : render_terminal(*report, checks, style_for(STDOUT_FILENO)));
  return passes(checks) ? status : kFailure;
}

}  // namespace runmeter
