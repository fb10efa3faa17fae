#include <unistd.h>

#include "base/format.h"
#include "cli/assess.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "config/settings.h"
#include "history/recording_reader.h"
#include "render/json.h"
#include "render/terminal.h"

namespace runmeter {

int command_list(const ReadArguments& arguments) {
  const auto home = find_home();
  if (!home) return complain(home.error());
  const History history(*home);
  const auto entries = history.entries();
  if (!entries) return complain(entries.error());

  std::vector<Report> reports;
  for (const auto& entry : *entries) {
    if (std::ssize(reports) == arguments.limit) break;
    if (!history.matches(entry, arguments.filter)) continue;
    if (auto report = read_report_quickly(history.path_of(entry))) {
      reports.push_back(std::move(*report));
    } else {
      notify(format("skipping {}", report.error().message));
    }
  }
  if (arguments.json) {
    const auto assessor = open_assessor();
    for (auto& report : reports) report.verdict = assessor.price(report);
    return print(render_json_list(reports));
  }
  if (reports.empty()) {
    notify(entries->empty() ? "no runs yet; record one with: runmeter run -- COMMAND" : "no run matches");
    return 0;
  }
  return print(render_terminal_list(reports, system_clock().unix_us(), style_for(STDOUT_FILENO)));
}

}  // namespace runmeter
