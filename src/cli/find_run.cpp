#include "cli/find_run.h"

#include "config/settings.h"

namespace runmeter {

Result<std::string> find_run(const ReadArguments& arguments, bool prefer_running) {
  const auto home = find_home();
  if (!home) return status_of(arguments.run) ? Result<std::string>(arguments.run) : fail(home.error());
  const History history(*home);
  if (prefer_running && !status_of(arguments.run)) {
    auto filter = arguments.filter;
    if (!arguments.run.empty()) filter.name = arguments.run;
    if (auto running = history.find_latest_running(filter)) return *running;
  }
  return history.find(arguments.run, arguments.filter.project);
}

}  // namespace runmeter
