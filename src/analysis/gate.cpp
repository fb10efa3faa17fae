#include "analysis/gate.h"

#include <algorithm>

#include "analysis/findings.h"
#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"

namespace runmeter {
namespace {

using enum Check::Status;
using Formatter = std::string (*)(double);

std::optional<Severity> severity_named(std::string_view name) {
  for (const auto severity : {Severity::info, Severity::warning, Severity::critical}) {
    if (name == name_of(severity)) return severity;
  }
  return std::nullopt;
}

void check_findings(const Verdict& verdict, const std::vector<std::string>& fail_on, std::vector<Check>& checks) {
  const size_t before = checks.size();
  for (const auto& finding : verdict.findings) {
    const auto chosen = [&](const std::string& name) {
      const auto least = severity_named(name);
      return least ? finding.severity >= *least : finding.rule == name;
    };
    if (std::ranges::any_of(fail_on, chosen))
      checks.push_back({std::string(finding.rule), failed, finding.message + " " + finding.action});
  }
  if (checks.size() == before) checks.push_back({"findings", passed, format("None matches {}.", join(fail_on, ", "))});
}

Check check_limit(std::string name, const Result<double>& value, double limit, Formatter formatter) {
  if (!value) return {std::move(name), failed, format("It cannot be checked: {}.", value.error().message), {}, limit};
  const bool over = *value > limit;
  return {std::move(name), over ? failed : passed,
          format("{} is {} the budget of {}.", formatter(*value), over ? "over" : "within", formatter(limit)), *value,
          limit};
}

Check check_regression(std::string name, const Result<double>& value, std::optional<double> usual,
                       const Budgets& budgets, double noise, Formatter formatter) {
  const auto where = budgets.baseline ? " on " + *budgets.baseline : "";
  if (!usual || *usual <= 0)
    return {std::move(name), skipped, format("The job has no earlier successful run{} to compare with.", where)};
  const double allowed = budgets.regression.value_or(0);
  auto check = check_limit(std::move(name), value, *usual + std::max(*usual * allowed, noise), formatter);
  if (value) check.message += format(" The usual{} is {}.", where, formatter(*usual));
  return check;
}

}  // namespace

Result<std::vector<std::string>> parse_fail_on(std::string_view text) {
  std::vector<std::string> names;
  for (const auto part : split(text, ',')) {
    const auto& name = names.emplace_back(to_lower(trim(part)));
    if (name.empty()) return fail("name a rule or a severity");
    if (severity_named(name)) continue;
    if (const auto rule = parse_rule_ids(name); !rule)
      return fail(rule.error().message + "; or give info, warning or critical");
  }
  if (names.empty()) return fail("name a rule or a severity");
  return names;
}

std::vector<Check> check_budgets(const Report& report, const Budgets& budgets) {
  const auto& verdict = report.verdict;
  const auto known = [&](std::optional<double> figure, const std::string& why_not) -> Result<double> {
    if (report.state == State::lost) return fail("the recording stops before the job's end");
    if (report.signal || report.cancelled || report.oom_killed == true)
      return fail("the job was stopped before its end");
    return figure ? Result<double>(*figure) : fail(why_not);
  };
  const auto duration =
      known(report.untimed ? std::nullopt : std::optional(report.duration_s), "the run has no duration");
  const auto memory = known(report.work_elsewhere ? std::nullopt : report.memory.peak,
                            report.work_elsewhere.value_or("memory was not recorded"));
  std::vector<Check> checks;
  if (!budgets.fail_on.empty()) check_findings(verdict, budgets.fail_on, checks);
  if (budgets.duration_us)
    checks.push_back(check_limit("duration", duration, to_seconds(*budgets.duration_us), format_seconds));
  if (budgets.memory_bytes)
    checks.push_back(check_limit("memory", memory, static_cast<double>(*budgets.memory_bytes), format_bytes));
  if (budgets.usd) {
    const auto usd = verdict.cost ? known(verdict.cost->usd, "the run has no duration") : fail(verdict.why_no_cost);
    checks.push_back(check_limit("cost", usd, *budgets.usd, format_usd));
  }
  if (budgets.regression) {
    const auto& usual = verdict.history.usual;
    checks.push_back(check_regression("duration-regression", duration, usual.duration_s, budgets, 0.2, format_seconds));
    checks.push_back(check_regression("memory-regression", memory, usual.peak_bytes, budgets, 8 * kMiB, format_bytes));
  }
  if (checks.empty()) check_findings(verdict, {"warning"}, checks);
  return checks;
}

bool passes(const std::vector<Check>& checks) { return std::ranges::count(checks, failed, &Check::status) == 0; }

}  // namespace runmeter
