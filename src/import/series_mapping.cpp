#include "import/series_mapping.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "import/table.h"

namespace runmeter {
namespace {

struct Conversion {
  std::string_view spellings;
  std::string_view into;
  double factor;
  bool rate = false;
};

constexpr auto kConversions = std::to_array<Conversion>({
    {"s sec seconds", "us", 1e6},
    {"ms", "us", 1e3},
    {"ns", "us", 1e-3},
    {"percent pct %", "us", 1e4, true},
    {"cores share", "us", 1e6, true},
    {"percent pct %", "ppm", 1e4},
    {"share fraction", "ppm", 1e6},
    {"w watts", "mW", 1e3},
    {"j joules", "mJ", 1e3},
    {"c celsius", "millicelsius", 1e3},
});

std::optional<Mapping> convert(const Series& series, std::string_view unit) {
  const bool counter = series.kind == Kind::counter;
  const bool per_second = counter && unit.ends_with("/s");
  if (per_second) unit.remove_suffix(2);
  if (equal_ignoring_case(unit, series.unit)) return Mapping{series, 1, per_second};
  if (series.unit == "bytes" && !unit.empty() && std::isalpha(static_cast<unsigned char>(unit.front())) != 0) {
    if (const auto factor = parse_bytes(format("1{}", unit)))
      return Mapping{series, static_cast<double>(*factor), per_second};
  }
  const auto* found = std::ranges::find_if(kConversions, [&](const Conversion& conversion) {
    return conversion.into == series.unit && among(conversion.spellings, unit);
  });
  if (found == kConversions.end()) return std::nullopt;
  return Mapping{series, found->factor, found->rate || per_second};
}

/// "KEY" or "KEY[DEVICE]".
std::optional<Series> find_series(std::string_view text) {
  const auto* metric = find_metric(to_lower(trim(take_until(text, '['))));
  if (metric == nullptr) return std::nullopt;
  const auto device = take_until(text, ']');
  const bool per_device = metric->metric >= Metric::gpu_utilization && metric->metric <= Metric::device_rejected;
  if (!per_device) return device.empty() ? std::optional(describe(metric->metric)) : std::nullopt;
  return describe(metric->metric, device.empty() ? "0" : device);
}

std::string unit_in_name(std::string_view column) {
  auto name = plain_name(column);
  if (const size_t slash = column.rfind('/'); slash != std::string_view::npos)
    name = plain_name(column.substr(0, slash)) + "_per_" + plain_name(column.substr(slash + 1));
  for (const std::string_view rate : {"_per_second", "_per_s", "_per_sec"}) {
    if (name.ends_with(rate)) name.replace(name.size() - rate.size(), rate.size(), "/s");
  }
  const size_t gap = name.rfind('_');
  return gap == std::string::npos ? "" : name.substr(gap + 1);
}

}  // namespace

Result<Mapping> parse_mapping(std::string_view column, std::string_view target) {
  const size_t colon = target.find(':', target.find(']') == std::string_view::npos ? 0 : target.find(']'));
  const auto series = find_series(target.substr(0, colon));
  if (!series) return fail(format("'{}' is no metric; runmeter metrics lists them", target.substr(0, colon)));
  if (colon == std::string_view::npos)
    return convert(*series, unit_in_name(column)).value_or(Mapping{.series = *series, .unit_assumed = true});
  const auto unit = to_lower(trim(target.substr(colon + 1)));
  if (auto mapping = convert(*series, unit)) return *mapping;
  return fail(format("'{}' is no unit of {}, which counts {}", unit, series->key, series->unit));
}

std::optional<Mapping> mapping_by_key(std::string_view column) {
  const auto series = find_series(column);
  return series ? std::optional(Mapping{*series}) : std::nullopt;
}

std::optional<Mapping> mapping_by_name(std::string_view column) {
  constexpr auto kStems = std::to_array<std::pair<std::string_view, Metric>>({
      {"cpu", Metric::cpu_total},
      {"memory", Metric::memory_used},
      {"gpu", Metric::gpu_utilization},
      {"gpu_memory", Metric::gpu_memory},
  });
  const auto name = plain_name(column);
  const auto unit = unit_in_name(column);
  for (const auto& [stem, metric] : kStems) {
    // cpu_s may be a total or each sample's part of it.
    if (name != format("{}_{}", stem, unit) || (metric == Metric::cpu_total && !among("percent pct % cores", unit)))
      continue;
    return convert(describe(metric, metric >= Metric::gpu_utilization ? "0" : ""), unit);
  }
  return std::nullopt;
}

}  // namespace runmeter
