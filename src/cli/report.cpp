#include "base/format.h"
#include "cli/assess.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/find_run.h"
#include "cli/output_file.h"
#include "cli/read_drawable.h"
#include "render/words.h"

namespace runmeter {

int command_report(const ReadArguments& arguments) {
  auto run = find_run_anywhere(arguments).and_then(read_drawable);
  if (!run) return complain(run.error());
  const auto assessor = open_assessor(arguments.market);
  const auto past = assessor.find_past(run->report);
  run->report.verdict = assessor.assess(run->report, past);
  auto id = short_id(run->report);
  std::erase(id, '/');
  const auto path = arguments.output.value_or(format("runmeter-{}.html", id));
  const auto written = render_job_page(std::move(*run), past).and_then([&](const std::string& page) {
    return write_output(path, page);
  });
  if (!written) return complain(written.error());
  if (!arguments.output) notify("wrote " + path);
  return 0;
}

}  // namespace runmeter
