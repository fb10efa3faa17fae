#include "record/ci_environment.h"

#include <unistd.h>

#include <algorithm>

#include "base/scan.h"
#include "collect/lineage.h"
#include "import/runner_log.h"
#include "model/runs_on.h"
#include "os/environment.h"

namespace runmeter {

Variables own_variables() {
  return [](const char* name) { return get_variable(name).value_or(""); };
}

std::optional<LineReader> open_runner_log(const Root& root) {
  if (!get_variable("GITHUB_ACTIONS")) return std::nullopt;
  for (const auto& ancestor : list_ancestors(root, getppid())) {
    if (ancestor.stat.name != "Runner.Worker") continue;
    auto log = LineReader::open(find_open_file(root, ancestor.pid, RunnerLog::is_its_path).value_or(""));
    return log ? std::optional(std::move(*log)) : std::nullopt;
  }
  return std::nullopt;
}

std::optional<CiJob> find_ci_job(const Root& root) {
  std::optional<std::string> shown_name;
  if (auto log = get_variable("RUNMETER_MATRIX") ? std::nullopt : open_runner_log(root))
    log->read([&](std::string_view line) { return !(shown_name = RunnerLog::find_job_name(line)); });
  return identify_ci_job(own_variables(), shown_name.value_or(""));
}

std::vector<std::string> apply_runs_on(RecordOptions& options) {
  if (trim(options.runs_on).empty()) options.runs_on = get_variable(kRunsOnVariable).value_or("");
  if (options.runs_on.empty()) return {};
  auto label = parse_runs_on(options.runs_on);
  options.runs_on = rewrite_runs_on(options.runs_on, {});
  options.record = label.record;
  options.rented = label.rented;
  if (!options.interval_us) options.interval_us = label.interval_us;
  if (!options.request.cpus) options.request.cpus = label.cpus;
  if (!options.cloud.spot) options.cloud.spot = label.spot;
  for (auto& each : label.labels) {
    if (std::ranges::count(options.labels, each.key, &Label::key) == 0) options.labels.push_back(std::move(each));
  }
  return std::move(label.warnings);
}

}  // namespace runmeter
