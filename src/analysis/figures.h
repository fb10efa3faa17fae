#pragma once

#include <initializer_list>
#include <string_view>

#include "analysis/report.h"

namespace runmeter {

/// From the unit that a series is stored in to the one that people read.
double divisor_for(std::string_view unit);

/// Looks up a run's metrics for a report, and enters in it why a figure is missing or only a lower bound.
class Figures {
 public:
  Figures(const Run& run, const Digest& digest, Report& report) : run_(run), digest_(digest), report_(report) {}

  /// `figures` names what the report derives from the metric.
  Usage use(Metric metric, std::initializer_list<std::string_view> figures);
  [[nodiscard]] Usage find(Metric metric, std::string_view device = {}) const;
  [[nodiscard]] std::vector<float> cpu_profile() const;
  [[nodiscard]] std::vector<OwnSeries> own_series() const;
  [[nodiscard]] std::optional<std::string> why_unavailable(Metric metric) const;
  void mark_lower_bound(std::string_view figure, std::string_view reason);

 private:
  [[nodiscard]] std::optional<size_t> index_of(Metric metric, std::string_view device) const;
  [[nodiscard]] const Caveat* find_caveat(Caveat::Type type, Metric metric) const;

  const Run& run_;
  const Digest& digest_;
  Report& report_;
};

}  // namespace runmeter
