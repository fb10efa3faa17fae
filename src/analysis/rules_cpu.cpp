#include <array>

#include "analysis/cpu_profile.h"
#include "analysis/gpu_habits.h"
#include "analysis/rule.h"
#include "base/format.h"
#include "base/units.h"

namespace runmeter {
namespace {

using enum Severity;
using Found = std::optional<Finding>;

/// While its GPUs work, a job's idle CPUs are no fault.
constexpr double kGpuAtWork = 0.5;

/// CPUs that nobody set aside for the job are waste only if it had the machine to itself.
Severity severity_of_waste(const Report& report, const Limit& cpus) {
  return cpus.allotted() || report.identity.request.cpus || !report.sharing || !report.sharing->shared() ? warning
                                                                                                         : info;
}

Found unused(const Case& job) {
  const auto& report = job.report;
  const auto cores = job.steps.mean(report.cpu);
  if (!cores || !report.cpu_limit || job.has("gpu-starved-by-cpu")) return {};
  const auto& limit = *report.cpu_limit;
  const auto advised = job.verdict.advice ? job.verdict.advice->cpus : std::nullopt;
  if (!advised || static_cast<double>(*advised) > limit.amount / 2) return {};
  if (*cores >= job.thresholds.cpu_unused * limit.amount) return {};
  const bool gpu_bound = mean_utilization(used_gpus(report, job.steps), job.steps) >= kGpuAtWork;
  if (gpu_bound && !limit.allotted()) return {};
  return job.finding(gpu_bound ? info : severity_of_waste(report, limit),
                     format("The job used {} of its {} on average.", format_number(*cores), format_cpus(limit.amount)),
                     format("Request {}.", format_count(*advised, "CPU", "CPUs")),
                     {{"mean_cores", *cores}, {"limit_cores", limit.amount}});
}

Found single_threaded(const Case& job) {
  const auto& report = job.report;
  if (!report.cpu_limit || report.cpu_limit->amount <= 2 || job.has("gpu-starved-by-cpu")) return {};
  const auto gpus = used_gpus(report, job.steps);
  const auto stretch = job.steps.longest(
      [&](const Step& step) { return job.runs_on_one_core(step) && utilization_at(gpus, step) < kGpuAtWork; });
  // Short bursts on many cores can also average to one.
  if (!job.steps.is_sustained(stretch) ||
      time_between(report.cpu_profile, 0.5, 1.5) * report.duration_s < stretch.seconds / 2)
    return {};
  return job.finding(severity_of_waste(report, *report.cpu_limit),
                     format("For {}, from {} on, the job ran on one of its {}.", format_seconds(stretch.seconds),
                            format_seconds(stretch.from_s), format_cpus(report.cpu_limit->amount)),
                     "Run that part in parallel, or as a job of its own on one CPU.",
                     {{"single_threaded_s", stretch.seconds}, {"limit_cores", report.cpu_limit->amount}}, stretch);
}

Found throttled(const Case& job) {
  const auto& report = job.report;
  if (!report.throttled_fraction || *report.throttled_fraction <= job.thresholds.cpu_throttled) return {};
  // Periods count only while something runs, so the fraction alone can stand for a moment of a long run.
  const auto stretch = job.steps.all([&](const Step& step) { return step.level(report.throttled) > 0.05; });
  if (!job.steps.is_sustained(stretch)) return {};
  return job.finding(
      warning, format("The CPU quota ran out in {} of its periods.", format_percent(*report.throttled_fraction)),
      "Raise the CPU limit, or start no more threads than it allows.",
      {{"throttled_fraction", *report.throttled_fraction}, {"throttled_s", report.throttled.total.value_or(0)}},
      stretch);
}

constexpr auto kRules = std::to_array<Rule>(
    {{"cpu-unused", unused}, {"cpu-single-threaded", single_threaded}, {"cpu-throttled", throttled}});

}  // namespace

std::span<const Rule> cpu_rules() { return kRules; }

}  // namespace runmeter
