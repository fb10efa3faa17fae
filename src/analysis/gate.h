#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/report.h"
#include "base/result.h"

namespace runmeter {

/// What a run must keep to. If nothing is set, it must have no warning.
struct Budgets {
  std::vector<std::string> fail_on;  // rules, or severities that stand for themselves and the graver
  std::optional<int64_t> duration_us;
  std::optional<int64_t> memory_bytes;
  std::optional<double> usd;
  std::optional<std::string> baseline;  // the branch whose runs the verdict's history is of
  std::optional<double> regression;     // of duration or peak memory, over the job's usual
};

struct Check {
  enum class Status : uint8_t { passed, skipped, failed };

  std::string name;
  Status status = Status::passed;
  std::string message;
  std::optional<double> value;
  std::optional<double> limit;
};

/// A comma-separated list of rules and severities.
Result<std::vector<std::string>> parse_fail_on(std::string_view text);

/// A budget whose figure is not known fails, or a broken set-up would pass for ever.
std::vector<Check> check_budgets(const Report& report, const Budgets& budgets);
bool passes(const std::vector<Check>& checks);

}  // namespace runmeter
