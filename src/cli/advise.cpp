#include <unistd.h>

#include <algorithm>
#include <map>

#include "analysis/analyse.h"
#include "analysis/past.h"
#include "analysis/sizing.h"
#include "base/escape.h"
#include "base/format.h"
#include "base/scan.h"
#include "cli/assess.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/find_run.h"
#include "cli/input.h"
#include "history/intake.h"
#include "history/recording_reader.h"
#include "render/json.h"
#include "render/terminal_verdict.h"

namespace runmeter {
namespace {

using Rows = std::vector<const ImportedRun*>;
using Jobs = std::map<std::pair<std::string_view, std::string_view>, Rows>;  // by project and name

Report analyse_whole(const Run& run) { return analyse(run, run.digest.value_or(Digest{}), false); }

Verdict assess_rows(const Assessor& assessor, const Rows& rows, const ImportOptions& options) {
  std::vector<PastRun> past;
  for (const auto* row : std::span(rows).last(std::min(rows.size(), kRunsForSizing)))
    past.push_back(to_past_run(analyse_whole(to_run(*row, options))));
  past.pop_back();
  return assessor.assess(analyse_whole(to_run(*rows.back(), options)), past);
}

/// By the whole name, or failing that in any case, or by the end of a Nextflow process's path.
Result<Jobs> select_jobs(const std::vector<ImportedRun>& rows, const ReadArguments& wanted) {
  Jobs jobs;
  for (const auto& row : rows) {
    if (wanted.filter.project.value_or(row.project) == row.project) jobs[{row.project, row.name}].push_back(&row);
  }
  if (jobs.empty()) return fail(format("the file has no run of project '{}'", wanted.filter.project.value_or("")));
  if (wanted.run.empty()) return jobs;
  const auto suffix = ":" + to_lower(wanted.run);
  const auto exact = std::ranges::any_of(jobs, [&](const auto& job) { return job.first.second == wanted.run; });
  std::erase_if(jobs, [&](const auto& job) {
    return exact ? job.first.second != wanted.run : !(":" + to_lower(job.first.second)).ends_with(suffix);
  });
  if (jobs.empty())
    return fail(format("the file has no job named '{}'; leave the name out to list its jobs", wanted.run));
  if (jobs.size() == 1) return jobs;
  std::vector<std::string> names;
  for (const auto& [key, runs] : jobs) names.push_back(format("{} of project {}", key.second, key.first));
  return fail(format("'{}' may be {}; give the whole name or --project", wanted.run, join(names, ", or ")));
}

Result<std::vector<Verdict>> assess_file(const Assessor& assessor, const std::string& path,
                                         const AdviseArguments& arguments) {
  const ImportOptions options{.cloud = arguments.cloud, .default_name = arguments.read.run};
  auto imported = read_input(path).and_then([&](const std::string& text) { return import_text(path, text, options); });
  if (!imported) return fail(imported.error());
  if (auto* series = std::get_if<ImportedSeries>(&*imported)) {
    encode_recording(series->run, series->samples);
    return std::vector{assessor.assess(analyse_whole(series->run), {})};
  }
  return select_jobs(std::get<std::vector<ImportedRun>>(*imported), arguments.read).map([&](const Jobs& jobs) {
    std::vector<Verdict> verdicts;
    for (const auto& [key, rows] : jobs) verdicts.push_back(assess_rows(assessor, rows, options));
    return verdicts;
  });
}

Result<std::vector<Verdict>> assess_latest(const Assessor& assessor, const AdviseArguments& arguments) {
  const auto& wanted = arguments.read;
  const auto history = find_home().map([](const std::string& home) { return History(home); });
  if (history) complete_index(*history);
  const auto last = history ? find_last_ended(*history, wanted.run, wanted.filter.project) : std::nullopt;
  auto path = last ? Result<std::string>(*last) : find_run(wanted, false);
  if (const auto& server = assessor.server(); server && !wanted.run.empty())
    path = choose_later(path, server->fetch_last_ended(wanted.run, wanted.filter.project));
  return (path ? path : find_run_anywhere(wanted)).and_then(read_report_quickly).map([&](Report report) {
    auto cloud = arguments.cloud;
    cloud.complete_from(report.cloud);
    report.cloud = cloud;
    return std::vector{assessor.assess(report)};
  });
}

}  // namespace

int command_advise(const AdviseArguments& arguments) {
  const auto assessor = open_assessor(arguments.read.market);
  const auto verdicts =
      arguments.history ? assess_file(assessor, *arguments.history, arguments) : assess_latest(assessor, arguments);
  if (!verdicts) return complain(verdicts.error());
  std::vector<Advice> jobs;
  for (const auto& verdict : *verdicts) {
    if (verdict.advice) jobs.push_back(*verdict.advice);
  }
  if (jobs.empty()) return complain({"no advice: " + verdicts->front().why_no_advice});
  const bool one = verdicts->size() == 1;
  if (arguments.read.json) return print(one ? render_json(jobs.front()) : render_json(jobs));
  const auto style = style_for(STDOUT_FILENO);
  if (arguments.snippet == nullptr)
    return print(one ? render_terminal_advice(verdicts->front(), style) : render_terminal(jobs, style));
  std::string text;
  for (const auto& advice : jobs) {
    const auto* comment = arguments.snippet->key == "nextflow" ? "//" : "#";
    if (!one) text += printable(format("{} {} (project {})", comment, advice.name, advice.project)) + '\n';
    const auto line = arguments.snippet->write(advice);
    if (line.empty()) return complain({format("{} ran with no --runs-on label to start from", advice.name)});
    text += line + '\n';
  }
  return print(text);
}

}  // namespace runmeter
