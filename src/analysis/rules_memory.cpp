#include <array>

#include "analysis/rule.h"
#include "base/format.h"
#include "base/units.h"

namespace runmeter {
namespace {

using enum Severity;
using Found = std::optional<Finding>;

std::optional<int64_t> advised_bytes(const Case& job) {
  return job.verdict.advice ? job.verdict.advice->memory_bytes : std::nullopt;
}

Found against_limit(const Case& job, Severity severity, double peak, double limit, const std::optional<Stretch>& when) {
  const auto advised = advised_bytes(job);
  return job.finding(severity,
                     format("Memory peaked at {}, {} of the job's {}.", format_bytes(peak),
                            format_percent(peak / limit), format_bytes(limit)),
                     advised ? format("Request {}.", format_size(*advised)) : "Request more memory.",
                     {{"peak_bytes", peak}, {"limit_bytes", limit}}, when.value_or(Stretch{0, job.report.duration_s}));
}

Found near_limit(const Case& job) {
  const auto& report = job.report;
  if (!report.memory.peak || !report.memory_limit || report.oom_killed == true) return {};
  const double near = job.thresholds.memory_near_limit * report.memory_limit->amount;
  if (*report.memory.peak < near) return {};
  const auto stretch = job.steps.all([&](const Step& step) { return step.level(report.memory) >= near; });
  return against_limit(job, warning, *report.memory.peak, report.memory_limit->amount,
                       stretch.seconds > 0 ? std::optional(stretch) : std::nullopt);
}

Found unused(const Case& job) {
  const auto& report = job.report;
  const auto advised = advised_bytes(job);
  if (!report.memory.peak || !report.memory_limit || !report.memory_limit->allotted() || !advised) return {};
  const double limit = report.memory_limit->amount;
  if (*report.memory.peak >= job.thresholds.memory_unused * limit || static_cast<double>(*advised) > limit / 2)
    return {};
  return against_limit(job, info, *report.memory.peak, limit, std::nullopt);
}

Found growing(const Case& job) {
  const auto& bound = job.report.memory_limit;
  const auto limit = bound ? std::optional(bound->amount) : std::nullopt;
  const auto trend = job.steps.steady_rise(job.report.memory, limit);
  if (!trend) return {};
  return job.growth("Memory", *trend, limit, "Look for a leak or a cache with no bound.");
}

constexpr auto kRules =
    std::to_array<Rule>({{"memory-near-limit", near_limit}, {"memory-growing", growing}, {"memory-unused", unused}});

}  // namespace

std::span<const Rule> memory_rules() { return kRules; }

}  // namespace runmeter
