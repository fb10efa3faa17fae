#pragma once

#include <string_view>
#include <vector>

#include "analysis/report.h"
#include "analysis/thresholds.h"

namespace runmeter {

/// Adds the findings to a verdict that has its history and advice.
void apply_rules(const Report& report, const Thresholds& thresholds, Verdict& verdict);

std::vector<std::string> rule_ids();
/// A comma-separated list of them.
Result<std::vector<std::string>> parse_rule_ids(std::string_view text);

}  // namespace runmeter
