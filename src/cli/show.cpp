#include <unistd.h>

#include "cli/assess.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/find_run.h"
#include "history/recording_reader.h"
#include "render/json.h"
#include "render/markdown.h"
#include "render/terminal.h"
#include "render/words.h"

namespace runmeter {

int command_show(const ReadArguments& arguments) {
  auto report = find_run_anywhere(arguments).and_then(read_report);
  if (!report) return complain(report.error());
  report->verdict = open_assessor(arguments.market).assess(*report);
  if (arguments.markdown) return print(render_markdown(*report));
  if (!arguments.json) return print(render_terminal(*report, Detail::full, style_for(STDOUT_FILENO)));
  if (const auto damage = describe(report->damage)) notify(*damage);
  return print(render_json(*report, JsonLayout::indented));
}

}  // namespace runmeter
