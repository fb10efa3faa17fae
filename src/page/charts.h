#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/curves.h"
#include "analysis/report.h"

namespace runmeter {

struct ChartLine {
  enum class Role : uint8_t { job, host, device };

  std::string label;
  Role role = Role::job;
  size_t color = 0;
  size_t series = 0;
  std::optional<size_t> peak_series;  // that holds the spikes between its samples
  double divisor = 1;
  std::optional<double> ceiling;  // that only a rounding of ticks could pass
  std::string_view help;
};

struct ChartLimit {
  std::string label;
  double value = 0;
};

struct Chart {
  std::string id;
  std::string title;
  std::string_view unit;  // as the page names it: "cores", "bytes", "bytes/s", "share"...
  std::vector<ChartLine> lines;
  std::vector<ChartLimit> limits;
};

/// What there is to draw of a run. A chart with no reading is left out.
std::vector<Chart> choose_charts(const Report& report, const std::vector<Series>& series, const Curves& curves);

/// The id of the chart that shows a finding best, or nothing.
std::string_view chart_for_rule(std::string_view rule);

}  // namespace runmeter
