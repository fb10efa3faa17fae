#include "base/format.h"
#include "base/scan.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/output_file.h"
#include "record/ci_environment.h"

namespace runmeter {
namespace {

std::string quote_for_shell(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? R"('\'')" : std::string_view(&c, 1);
  return quoted + "'";
}

}  // namespace

int command_start(RecordOptions options, const StartArguments& arguments) {
  for (const auto& warning : apply_runs_on(options)) notify(warning);
  const bool quiet = options.quiet;
  const bool wanted = options.record;
  auto job = start_job(std::move(options), arguments.start);
  if (!job) return complain({format("this job is not recorded: {}", job.error().message)}, 0);
  for (const auto& notice : job->notices) notify(notice);
  if (!quiet && job->notices.empty())
    notify(wanted ? format("recording this job as run {}, until runmeter stop{}", job->id.substr(0, 8), job->remark)
                  : "metrics=false, so this job is not recorded");

  std::string lines;
  std::string exports;
  for (const std::string_view setting : job->settings) {
    if (setting.find('\n') != std::string_view::npos) continue;
    lines += format("{}\n", setting);
    exports += format("export {}\n", quote_for_shell(setting));
  }
  if (arguments.print_exports) print(exports);
  if (arguments.environment_file) {
    if (const auto added = append_output(*arguments.environment_file, lines); !added) notify(added.error().message);
  }
  return 0;
}

}  // namespace runmeter
