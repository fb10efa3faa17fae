#include "cli/server_list.h"

#include <unistd.h>

#include "base/format.h"
#include "cli/console.h"
#include "config/server_address.h"
#include "config/settings.h"
#include "history/outbox.h"
#include "import/json_lookup.h"
#include "import/spelling.h"
#include "record/remote_history.h"
#include "render/json_values.h"
#include "render/terminal.h"

namespace runmeter {
namespace {

/// As much as a row of the list shows.
Report to_report(const Json& job) {
  const auto number = [&](std::initializer_list<const char*> path) {
    const auto& value = value_at(job, path);
    return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
  };
  Report report{.identity = {.id = text_at(job, {"id"}),
                             .name = text_at(job, {"name"}),
                             .project = text_at(job, {"project"}),
                             .started_unix_us = read_date(text_at(job, {"started_at"})).value.value_or(0)},
                .duration_s = number({"duration_s"}).value_or(0),
                .untimed = !number({"duration_s"})};
  for (const auto& [state, name] :
       {std::pair{State::running, "running"}, {State::lost, "lost"}, {State::queued, "queued"}}) {
    if (text_at(job, {"state"}) == name) report.state = state;
  }
  const auto outcome = text_at(job, {"outcome"});
  if (report.state == State::finished) report.exit_code = number({"exit", "code"});
  report.failed = outcome == "failed";
  report.signal = number({"exit", "signal"});
  report.oom_killed = outcome == "out_of_memory";
  report.cancelled = outcome == "cancelled";
  report.cpu.mean = number({"cpu", "mean_cores"});
  report.memory.peak = number({"memory", "peak_bytes"});
  if (const auto utilization = number({"gpu", "utilization"})) report.gpu = GpuUse{.utilization = utilization};
  for (const auto& bound : value_at(job, {"lower_bounds"}).items()) report.lower_bounds.push_back({bound.key(), ""});
  return report;
}

}  // namespace

Result<std::string> list_on_server(const std::string& server, const ReadArguments& arguments) {
  std::string filter;
  if (const auto& name = arguments.filter.name) filter += "&name=" + encode_percents(*name);
  if (const auto& project = arguments.filter.project) filter += "&project=" + encode_percents(*project);
  std::vector<std::string> lines;
  std::vector<Report> reports;
  for (int64_t listed = 0, page = 0; listed < arguments.limit; listed += page) {
    page = std::min<int64_t>(1000, arguments.limit - listed);
    auto answer = RemoteHistory(server).get(format("jobs?offset={}&limit={}{}", listed, page, filter));
    if (!answer) return answer;
    const auto jobs = value_at(parse_json(*answer), {"jobs"});
    if (!jobs.is_array()) return fail(format("{} is no runmeter server", server));
    for (const auto& job : jobs)
      arguments.json ? lines.push_back(dump(job, JsonLayout::one_line)) : reports.push_back(to_report(job));
    if (std::ssize(jobs) < page) break;
  }
  if (const auto unsent = std::ssize(Outbox(History(find_home().value_or(""))).list()); unsent > 0)
    notify(
        format("{} of this machine may not be there whole yet; see list --local", format_count(unsent, "run", "runs")));
  if (arguments.json) return render_json_list(lines);
  if (reports.empty()) notify(format("{} has no such job that this token may see", server));
  return reports.empty() ? "" : render_terminal_list(reports, system_clock().unix_us(), style_for(STDOUT_FILENO));
}

}  // namespace runmeter
