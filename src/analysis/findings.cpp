#include "analysis/findings.h"

#include <algorithm>
#include <array>

#include "analysis/rule.h"
#include "base/format.h"
#include "base/scan.h"

namespace runmeter {
namespace {

auto rule_groups() {
  return std::array{fault_rules(), gpu_load_rules(), gpu_memory_rules(), memory_rules(),
                    cpu_rules(),   io_rules(),       history_rules()};
}

}  // namespace

void apply_rules(const Report& report, const Thresholds& thresholds, Verdict& verdict) {
  const Steps steps(report, thresholds);
  const Case subject{.report = report, .thresholds = thresholds, .steps = steps, .verdict = verdict};
  verdict.long_enough = steps.long_enough();
  auto& findings = verdict.findings;
  for (const auto group : rule_groups()) {
    for (const auto& rule : group) {
      if (!steps.long_enough() && !rule.at_any_length) continue;
      auto found = rule.apply(subject);
      if (!found) continue;
      found->rule = rule.id;
      const auto lesser = std::ranges::upper_bound(findings, found->severity, std::greater{}, &Finding::severity);
      findings.insert(lesser, std::move(*found));
    }
  }
  std::erase_if(findings, [&](const Finding& found) { return std::ranges::count(thresholds.ignored, found.rule) > 0; });
}

std::vector<std::string> rule_ids() {
  std::vector<std::string> ids;
  for (const auto group : rule_groups()) {
    for (const auto& rule : group) ids.emplace_back(rule.id);
  }
  return ids;
}

Result<std::vector<std::string>> parse_rule_ids(std::string_view text) {
  const auto known = rule_ids();
  std::vector<std::string> ids;
  for (const auto part : split(text, ',')) {
    const auto& id = ids.emplace_back(to_lower(trim(part)));
    if (std::ranges::count(known, id) == 0)
      return fail(format("'{}' is no rule; they are {}", id, join_as_prose(known)));
  }
  return ids;
}

}  // namespace runmeter
