#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "analysis/report.h"
#include "analysis/steps.h"
#include "analysis/thresholds.h"

namespace runmeter {

/// What a rule looks at.
struct Case {
  const Report& report;
  const Thresholds& thresholds;
  const Steps& steps;
  const Verdict& verdict;  // has the history, the advice, and the findings of earlier rules

  /// Over all that is judged, unless a stretch is given.
  [[nodiscard]] Finding finding(Severity severity, std::string message, std::string action,
                                std::vector<Evidence> evidence, const std::optional<Stretch>& stretch = {}) const;
  /// Graver as the limit is nearer.
  [[nodiscard]] Finding growth(std::string_view subject, const Trend& trend, std::optional<double> limit_bytes,
                               std::string action) const;
  /// Whether an earlier rule, of those in a list separated by spaces, has spoken.
  [[nodiscard]] bool has(std::string_view rules) const;
  [[nodiscard]] bool runs_on_one_core(const Step& step) const;
  [[nodiscard]] bool waits_for_storage(const Step& step) const;
};

struct Rule {
  std::string_view id;
  std::optional<Finding> (*apply)(const Case&);
  bool at_any_length = false;  // a fault, which even a brief job reports
};

std::span<const Rule> gpu_load_rules();
std::span<const Rule> gpu_memory_rules();
std::span<const Rule> fault_rules();
std::span<const Rule> cpu_rules();
std::span<const Rule> memory_rules();
std::span<const Rule> io_rules();
std::span<const Rule> history_rules();

}  // namespace runmeter
