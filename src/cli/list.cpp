#include <unistd.h>

#include "base/format.h"
#include "cli/assess.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/server_list.h"
#include "config/settings.h"
#include "history/recording_reader.h"
#include "render/json.h"
#include "render/terminal.h"

namespace runmeter {

int command_list(const ReadArguments& arguments) {
  if (const auto server = arguments.local ? std::nullopt : load_settings().value_or(Settings{}).server) {
    const auto listed = list_on_server(*server, arguments);
    if (listed) return print(*listed);
    notify(format("listing only this machine's runs: {}", listed.error().message));
  }
  const auto home = find_home();
  if (!home) return complain(home.error());
  const History history(*home);
  const auto entries = history.entries();
  if (!entries) return complain(entries.error());

  const auto assessor = arguments.json ? std::optional(open_assessor()) : std::nullopt;
  std::vector<Report> reports;
  std::vector<std::string> lines;  // far smaller than their reports
  for (const auto& entry : *entries) {
    if (std::ssize(reports) + std::ssize(lines) == arguments.limit) break;
    if (!history.matches(entry, arguments.filter)) continue;
    auto report = read_report_quickly(history.path_of(entry));
    if (!report) {
      notify(format("skipping {}", report.error().message));
    } else if (assessor) {
      report->verdict = assessor->price(*report);
      lines.push_back(render_json_briefly(*report));
    } else {
      reports.push_back(std::move(*report));
    }
  }
  if (arguments.json) return print(render_json_list(lines));
  if (reports.empty()) {
    notify(entries->empty() ? "no runs yet; record one with: runmeter run -- COMMAND" : "no run matches");
    return 0;
  }
  return print(render_terminal_list(reports, system_clock().unix_us(), style_for(STDOUT_FILENO)));
}

}  // namespace runmeter
