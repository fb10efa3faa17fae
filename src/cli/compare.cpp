#include <unistd.h>

#include "analysis/past.h"
#include "base/format.h"
#include "cli/assess.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/find_run.h"
#include "cli/output_file.h"
#include "cli/read_drawable.h"
#include "history/recording_reader.h"
#include "render/json.h"

namespace runmeter {
namespace {

struct Runs {
  std::vector<Report> reports;  // oldest first
  std::string last_path;
};

Result<> add_run(const Assessor& assessor, const std::string& path, Runs& runs) {
  return read_report_quickly(path).map([&](Report report) {
    report.verdict = assessor.price(report);
    runs.reports.push_back(std::move(report));
    runs.last_path = path;
  });
}

Result<Runs> read_run(const Assessor& assessor, const std::string& name, const Filter& filter) {
  Runs runs;
  return find_run_anywhere({.run = name, .filter = filter})
      .and_then([&](const std::string& path) { return add_run(assessor, path, runs); })
      .map([&] { return std::move(runs); });
}

/// The last successful ones that can still be read.
Runs read_runs_before(const Assessor& assessor, const Report& report, const std::string& except_id) {
  Runs runs;
  auto past = assessor.find_past(report);
  std::erase_if(past, [&](const PastRun& run) { return run.id == except_id; });
  const History history(find_home().value_or(""));
  for (const auto& run : compare_with(past).runs) {
    auto path = find_recording(history, run).value_or("");
    if (const auto& server = assessor.server(); server && path.empty())
      path = server->fetch_recording(run.id).value_or("");
    static_cast<void>(add_run(assessor, path, runs));
  }
  return runs;
}

Result<> write_page(const Compared& compared, const std::string& before_path, const std::string& after_path,
                    const std::string& output) {
  auto before = read_drawable(before_path);
  if (!before) return fail(before.error());
  return read_drawable(after_path)
      .and_then([&](Drawable after) { return render_comparison_page(compared, std::move(*before), std::move(after)); })
      .and_then([&](const std::string& page) { return write_output(output, page); });
}

}  // namespace

int command_compare(const ReadArguments& arguments, const std::optional<std::string>& second) {
  const auto assessor = open_assessor();
  const auto first = read_run(assessor, arguments.run, arguments.filter);
  if (!first) return complain(first.error());
  const auto subject = second ? read_run(assessor, *second, arguments.filter) : first;
  if (!subject) return complain(subject.error());
  const auto& report = subject->reports.front();
  if (second && first->last_path == subject->last_path)
    return complain({"both name the same run; give one to compare it with its history, or two ids from runmeter list"});

  auto usual = read_runs_before(assessor, first->reports.front(), report.identity.id);
  if (second) usual.reports.push_back(first->reports.front());
  if (usual.reports.empty())
    return complain({format("{} has no earlier successful run; name two runs to compare", report.identity.name)});
  const auto& baseline = second ? *first : usual;
  const Compared compared{baseline.reports, report, !second, find_difference(baseline.reports, report, usual.reports)};
  if (arguments.output) {
    const auto written = write_page(compared, baseline.last_path, subject->last_path, *arguments.output);
    return written ? 0 : complain(written.error());
  }
  if (arguments.json) return print(render_json(compared));
  return print(arguments.markdown ? render_markdown(compared) : render_terminal(compared, style_for(STDOUT_FILENO)));
}

}  // namespace runmeter
