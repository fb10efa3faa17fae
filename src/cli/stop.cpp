#include <cerrno>

#include "base/format.h"
#include "base/units.h"
#include "cli/assess.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/output_file.h"
#include "history/recording_reader.h"
#include "os/environment.h"
#include "render/json.h"
#include "render/markdown.h"

namespace runmeter {
namespace {

constexpr int64_t kPatience = 3 * kSecond;

std::string choose_status(const StopArguments& arguments) {
  auto status = arguments.status;
  for (const char* variable : {"BUILDKITE_COMMAND_EXIT_STATUS", "CI_JOB_STATUS"}) {
    if (const auto told = get_variable(variable); status.empty() && told && parse_job_status(*told)) status = *told;
  }
  const auto parsed = parse_job_status(status);
  if (!parsed) notify(format("ignoring --status: {}", parsed.error().message));
  return parsed ? status : "";
}

}  // namespace

int command_stop(const StopArguments& arguments) {
  const auto answer = stop_job(choose_status(arguments), kPatience);
  if (!answer && answer.error().code == ECONNREFUSED)
    return arguments.quiet ? 0 : complain({"nothing to stop: no recording of this job is running"}, 0);
  if (!answer) return complain({format("the recording may be incomplete: {}", answer.error().message)}, 0);

  const auto& path = answer->front();
  Outcome outcome{.notices = {answer->begin() + 1, answer->end()}};
  const bool wanted = !arguments.quiet || arguments.json || arguments.summary;
  if (auto report = path.empty() || !wanted ? fail("") : read_report_quickly(path)) {
    report->verdict = open_assessor().assess(*report);
    if (arguments.json) print(render_json(*report, JsonLayout::indented));
    const auto added = arguments.summary ? append_output(*arguments.summary, render_markdown(*report)) : Result<>();
    if (!added) outcome.notices.push_back(added.error().message);
    outcome.report = std::move(*report);
  } else if (!report.error().message.empty()) {
    outcome.notices.push_back(report.error().message);
  }
  present(outcome, arguments.quiet);
  if (arguments.page && !path.empty()) command_report({.run = path, .output = arguments.page});
  return 0;
}

}  // namespace runmeter
