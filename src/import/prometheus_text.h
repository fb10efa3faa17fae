#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace runmeter {

/// One sample of the Prometheus text format. It points into the line.
struct PrometheusSample {
  std::string_view name;
  std::vector<std::pair<std::string_view, std::string_view>> labels;  // values still escaped
  std::optional<double> value;                                        // empty for NaN and the infinities

  /// The first of these labels that is present and not empty.
  [[nodiscard]] std::string_view label(std::initializer_list<std::string_view> names) const;
};

/// False for a comment, a blank line or rubbish. `sample` is reused to spare allocations.
bool parse_prometheus_line(std::string_view line, PrometheusSample& sample);

}  // namespace runmeter
