#include <algorithm>
#include <array>

#include "analysis/gpu_habits.h"
#include "analysis/rule.h"
#include "base/format.h"
#include "base/units.h"

namespace runmeter {
namespace {

using enum Severity;
using Found = std::optional<Finding>;

std::optional<double> fullness(const GpuDeviceUse& use) {
  if (!use.memory.peak || !use.memory_total_bytes || *use.memory_total_bytes <= 0) return std::nullopt;
  return *use.memory.peak / *use.memory_total_bytes;
}

/// `pattern` takes the GPUs' names and how full the fullest was.
Found describe(const Case& job, const GpuList& gpus, Severity severity,
               fmt::format_string<const std::string&, const std::string&> pattern, std::string action) {
  if (gpus.empty()) return {};
  const auto& fullest = *std::ranges::max(gpus, {}, [](const auto* use) { return fullness(*use); });
  const double peak = fullest.memory.peak.value_or(0);
  const double total = fullest.memory_total_bytes.value_or(0);
  const auto amount = format("{} of {} ({})", format_bytes(peak), format_bytes(total), format_percent(peak / total));
  return about(gpus, job.finding(severity, format(pattern, name_gpus(gpus), amount), std::move(action),
                                 {{"peak_bytes", peak}, {"total_bytes", total}}));
}

Found low(const Case& job) {
  const auto gpus = gpus_where(job.report, [&](const GpuDeviceUse& use) {
    return fullness(use).value_or(1) < job.thresholds.gpu_memory_low && !is_unused(use, job.steps);
  });
  return describe(job, gpus, info, "Memory on {} peaked at only {}.",
                  "Use larger batches, a smaller GPU or a MIG slice.");
}

Found full(const Case& job) {
  const auto gpus = gpus_where(job.report, [&](const GpuDeviceUse& use) {
    return fullness(use) > job.thresholds.gpu_memory_full && !is_preallocated(use, job.steps);
  });
  return describe(job, gpus, warning, "Memory on {} peaked at {}.",
                  "Use smaller batches or a larger GPU before it runs out.");
}

Found preallocated(const Case& job) {
  const auto gpus = gpus_where(job.report, [&](const GpuDeviceUse& use) { return is_preallocated(use, job.steps); });
  return describe(
      job, gpus, info, "Memory on {} stayed flat at {}, so it may be preallocated and the need lower.",
      "To see the need, run once with XLA_PYTHON_CLIENT_PREALLOCATE=false or TF_FORCE_GPU_ALLOW_GROWTH=true.");
}

Found growing(const Case& job) {
  Found gravest;
  for (const auto* use : gpus_where(job.report, [](const GpuDeviceUse&) { return true; })) {
    const auto trend = job.steps.steady_rise(use->memory, use->memory_total_bytes);
    if (!trend) continue;
    auto found = about({use}, job.growth("Memory on " + label_of(use->device), *trend, use->memory_total_bytes,
                                         "Look for tensors that are kept from step to step, such as a summed loss."));
    if (!gravest || found.severity > gravest->severity) gravest = std::move(found);
  }
  return gravest;
}

constexpr auto kRules = std::to_array<Rule>({
    {"gpu-memory-growing", growing},
    {"gpu-memory-full", full},
    {"gpu-memory-low", low},
    {"gpu-memory-preallocated", preallocated},
});

}  // namespace

std::span<const Rule> gpu_memory_rules() { return kRules; }

}  // namespace runmeter
