#include "analysis/rule.h"

#include <algorithm>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"

namespace runmeter {

Finding Case::finding(Severity severity, std::string message, std::string action, std::vector<Evidence> evidence,
                      const std::optional<Stretch>& stretch) const {
  const auto range = stretch.value_or(Stretch{std::min(steps.from_s(), report.duration_s), report.duration_s});
  return {.severity = severity,
          .message = std::move(message),
          .action = std::move(action),
          .from_s = range.from_s,
          .to_s = range.to_s,
          .evidence = std::move(evidence)};
}

Finding Case::growth(std::string_view subject, const Trend& trend, std::optional<double> limit_bytes,
                     std::string action) const {
  const double hourly = trend.per_second * 3600;
  auto found = finding(Severity::warning,
                       format("{} grew steadily from {} to {}, by {} an hour.", subject, format_bytes(trend.first),
                              format_bytes(trend.last), format_bytes(hourly)),
                       std::move(action), {{"growth_bytes_per_hour", hourly}}, Stretch{trend.from_s, trend.to_s});
  if (!limit_bytes) return found;
  const double left_s = std::max(0.0, (*limit_bytes - trend.last) / trend.per_second);
  found.message +=
      format(" At that rate it reaches the limit of {} in {}.", format_bytes(*limit_bytes), format_seconds(left_s));
  found.evidence.push_back({"limit_bytes", *limit_bytes});
  found.evidence.push_back({"time_to_limit_s", left_s});
  if (report.state == State::running && left_s < 3600) found.severity = Severity::critical;
  if (left_s > std::max(86400.0, 10 * report.duration_s)) found.severity = Severity::info;
  return found;
}

bool Case::has(std::string_view rules) const {
  return std::ranges::any_of(verdict.findings, [&](const Finding& found) { return among(rules, found.rule); });
}

bool Case::runs_on_one_core(const Step& step) const {
  const double cores = step.level(report.cpu).value_or(0);
  return cores > 0.8 && cores < 1.2;
}

bool Case::waits_for_storage(const Step& step) const {
  // Waiting is counted for the whole host, so it is the job's only if a fair part of the traffic is.
  const auto traffic = [&](const Usage& read, const Usage& written) -> std::optional<double> {
    if (!step.level(read) && !step.level(written)) return std::nullopt;
    return step.level(read).value_or(0) + step.level(written).value_or(0);
  };
  const double least = std::max(1.0, traffic(report.host.disk_read, report.host.disk_write).value_or(0) / 4);
  if (traffic(report.disk_read, report.disk_write).value_or(least) < least) return false;
  if (const auto all_wait = step.level(report.host.pressure_io_full)) return *all_wait > thresholds.io_stalled;
  if (const auto some_wait = step.level(report.host.pressure_io)) return *some_wait > 2 * thresholds.io_stalled;
  const double waiting = step.level(report.host.iowait).value_or(0);
  return waiting > thresholds.io_stalled * std::max(1.0, waiting + step.level(report.cpu).value_or(0));
}

}  // namespace runmeter
