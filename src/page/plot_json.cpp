#include "page/plot_json.h"

#include <array>
#include <cmath>

#include "page/charts.h"

namespace runmeter {
namespace {

using Levels = std::vector<std::optional<double>>;

/// The charts of a run with very many series get fewer points than this only by going over their budget.
constexpr size_t kFewestPoints = 64;

struct Drawing {
  Levels mean;
  Levels high;
};

Drawing draw(const ChartLine& line, const Curves& curves) {
  Drawing drawing;
  const auto shown = [&](double value) { return std::min(value / line.divisor, line.ceiling.value_or(HUGE_VAL)); };
  for (size_t index = 0; index < curves.ends_us.size(); ++index) {
    const auto& point = curves.series[line.series][index];
    auto peaks = point;
    if (line.peak_series) peaks.add(curves.series[*line.peak_series][index]);
    const auto span_us = static_cast<double>(curves.ends_us[index] - (index > 0 ? curves.ends_us[index - 1] : 0));
    // The first and last points of a job's life are partly without it.
    const bool at_edge = index == 0 || index + 1 == curves.ends_us.size();
    const bool known = point.covered_us > 0 && (at_edge || point.covered_us >= span_us / 2);
    const auto mean = known ? std::optional(shown(point.mean())) : std::nullopt;
    drawing.mean.push_back(mean);
    drawing.high.push_back(std::max(mean, peaks.covered_us > 0 ? std::optional(shown(peaks.highest)) : std::nullopt));
  }
  return drawing;
}

/// The power of ten that leaves the largest value four digits, or for the job's own values six.
double choose_scale(const Drawing& drawing, bool fine) {
  double largest = 0;
  for (const auto* levels : {&drawing.mean, &drawing.high}) {
    for (const auto level : *levels) largest = std::max(largest, std::abs(level.value_or(0)));
  }
  const double most = fine ? 1e6 : 1e4;
  double scale = 1;
  while (largest / scale >= most) scale *= 10;
  while (largest > 1e-290 && largest / scale < most / 10) scale /= 10;
  return scale;
}

Json line_json(const ChartLine& line, const Curves& curves, bool fine) {
  const auto drawing = draw(line, curves);
  const double scale = choose_scale(drawing, fine);
  const auto scaled = [&](std::optional<double> level) {
    return level && std::isfinite(*level) ? Json((*level < 0 ? -1 : 1) * round_to_whole(std::abs(*level) / scale))
                                          : Json();
  };
  Json json;
  json["label"] = line.label;
  json["role"] = std::array{"job", "host", "device"}.at(static_cast<size_t>(line.role));
  json["color"] = line.color;
  json["scale"] = scale;
  auto means = Json::array();
  auto highs = Json::array();
  for (size_t index = 0; index < drawing.mean.size(); ++index) {
    means.push_back(scaled(drawing.mean[index]));
    highs.push_back(scaled(drawing.high[index]));
  }
  // One value stands for a whole line of the same.
  const auto packed = [](Json values) {
    return std::ranges::adjacent_find(values, std::not_equal_to{}) == values.end() ? Json::array({values[0]})
                                                                                   : std::move(values);
  };
  if (highs != means) json["high"] = packed(std::move(highs));
  json["mean"] = packed(std::move(means));
  return json;
}

Json chart_json(const Chart& chart, const Curves& curves) {
  Json json;
  json["id"] = chart.id;
  json["title"] = chart.title;
  json["unit"] = chart.unit;
  json["help"] = Json::array();
  std::string_view explained;
  for (const auto& line : chart.lines) {
    json["lines"].push_back(line_json(line, curves, chart.unit == "number"));
    const bool of_each = std::ranges::count(chart.lines, line.help, &ChartLine::help) > 1 || chart.lines.size() == 1;
    if (std::exchange(explained, line.help) != line.help)
      json["help"].push_back({{"line", of_each ? "" : line.label}, {"text", line.help}});
  }
  json["limits"] = Json::array();
  for (const auto& limit : chart.limits) json["limits"].push_back({{"label", limit.label}, {"value", limit.value}});
  return json;
}

}  // namespace

Json plot_json(const Report& report, const std::vector<Series>& series, Curves curves, size_t budget_bytes) {
  const auto charts = choose_charts(report, series, curves);
  while (true) {
    Json json;
    json["samples_a_point"] = curves.samples_a_point;
    json["steps_ms"] = Json::array();
    int64_t previous_ms = 0;
    for (const int64_t end_us : curves.ends_us) {
      const int64_t end_ms = std::max(previous_ms + 1, end_us / kMillisecond);
      json["steps_ms"].push_back(end_ms - std::exchange(previous_ms, end_ms));
    }
    json["charts"] = Json::array();
    for (const auto& chart : charts) json["charts"].push_back(chart_json(chart, curves));
    if (curves.ends_us.size() < 2 * kFewestPoints || dump(json, JsonLayout::one_line).size() <= budget_bytes)
      return json;
    curves.halve();
  }
}

}  // namespace runmeter
