#include "analysis/figures.h"

#include <algorithm>

namespace runmeter {

double divisor_for(std::string_view unit) {
  if (unit == "us" || unit == "ppm") return 1e6;
  return unit == "mW" || unit == "mJ" || unit == "millicelsius" ? 1e3 : 1;
}

namespace {

Usage to_usage(const Series& series, const SeriesDigest& digest) {
  const double divisor = divisor_for(series.unit);
  const auto scaled = [&](const auto& value) {
    return value ? std::optional(static_cast<double>(*value) / divisor) : std::nullopt;
  };
  Usage usage{.total = scaled(digest.total),
              .mean = scaled(digest.mean),
              .peak = scaled(digest.peak),
              .first = scaled(digest.first),
              .latest = scaled(digest.latest),
              .timeline = digest.timeline,
              .recent = digest.recent};
  for (auto& level : usage.timeline) level /= static_cast<float>(divisor);
  for (auto& level : usage.recent) level /= static_cast<float>(divisor);
  return usage;
}

}  // namespace

std::optional<size_t> Figures::index_of(Metric metric, std::string_view device) const {
  const auto key = info(metric).key;
  for (size_t index = 0; index < std::min(run_.series.size(), digest_.series.size()); ++index) {
    if (run_.series[index].key == key && run_.series[index].device == device) return index;
  }
  return std::nullopt;
}

Usage Figures::find(Metric metric, std::string_view device) const {
  const auto index = index_of(metric, device);
  return index ? to_usage(run_.series[*index], digest_.series[*index]) : Usage{};
}

std::vector<float> Figures::cpu_profile() const {
  const auto index = index_of(Metric::cpu_total, {});
  return index ? digest_.series[*index].profile : std::vector<float>{};
}

std::vector<OwnSeries> Figures::own_series() const {
  std::vector<OwnSeries> own;
  for (size_t index = 0; index < std::min(run_.series.size(), digest_.series.size()); ++index) {
    const auto& series = run_.series[index];
    if (!is_own(series) || holds_own_peaks(run_.series, series)) continue;
    auto& usage = own.emplace_back(OwnSeries{series.key, to_usage(series, digest_.series[index])}).usage;
    if (const auto peaks = find_own_peaks(run_.series, series); peaks && *peaks < digest_.series.size())
      usage.peak = std::max(usage.peak, digest_.series[*peaks].peak);
  }
  return own;
}

Usage Figures::use(Metric metric, std::initializer_list<std::string_view> figures) {
  auto usage = find(metric);
  const auto* lower_bound = find_caveat(Caveat::Type::lower_bound, metric);
  for (const auto figure : figures) {
    if (!usage.total && !usage.mean) {
      report_.unavailable.push_back({std::string(figure), why_unavailable(metric).value_or(std::string(kNotRecorded))});
    } else if (lower_bound != nullptr) {
      mark_lower_bound(figure, lower_bound->reason);
    }
  }
  return usage;
}

std::optional<std::string> Figures::why_unavailable(Metric metric) const {
  const auto* caveat = find_caveat(Caveat::Type::unavailable, metric);
  return caveat != nullptr ? std::optional(caveat->reason) : std::nullopt;
}

void Figures::mark_lower_bound(std::string_view figure, std::string_view reason) {
  const auto lists = [&](const auto& remarks) { return std::ranges::count(remarks, figure, &Remark::figure) > 0; };
  if (lists(report_.lower_bounds) || lists(report_.unavailable)) return;
  report_.lower_bounds.push_back({.figure = std::string(figure), .reason = std::string(reason)});
}

const Caveat* Figures::find_caveat(Caveat::Type type, Metric metric) const {
  const auto found = std::ranges::find_if(
      run_.caveats, [&](const Caveat& caveat) { return caveat.type == type && caveat.key == info(metric).key; });
  return found == run_.caveats.end() ? nullptr : &*found;
}

}  // namespace runmeter
