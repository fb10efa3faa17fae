#include "analysis/gpu_habits.h"

#include "base/format.h"
#include "base/scan.h"

namespace runmeter {
namespace {

std::optional<double> mean_over(const GpuList& gpus, const auto& pick) {
  double sum = 0;
  double count = 0;
  for (const auto* use : gpus) {
    const std::optional<double> value = pick(use->utilization);
    sum += value.value_or(0);
    count += value ? 1 : 0;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

}  // namespace

GpuList gpus_where(const Report& report, const std::function<bool(const GpuDeviceUse&)>& condition) {
  GpuList gpus;
  if (!report.gpu) return gpus;
  for (const auto& use : report.gpu->devices) {
    if (condition(use)) gpus.push_back(&use);
  }
  return gpus;
}

GpuList used_gpus(const Report& report, const Steps& steps) {
  return gpus_where(report, [&](const GpuDeviceUse& use) { return !is_unused(use, steps); });
}

bool is_unused(const GpuDeviceUse& use, const Steps& steps) {
  const auto& load = use.utilization;
  if (!load.mean || !steps.long_enough()) return false;
  const auto judged = steps.mean(load);
  constexpr double kBlipSeconds = 3;
  return judged && *judged < 0.0001 && *load.mean * steps.duration_s() < kBlipSeconds;
}

bool is_preallocated(const GpuDeviceUse& use, const Steps& steps) {
  const auto range = steps.range(use.memory);
  if (!range || !use.memory_total_bytes) return false;
  const double total = *use.memory_total_bytes;
  const double peak = use.memory.peak.value_or(range->second);
  // The last step may hold the job's exit.
  const auto moved =
      steps.all([&](const Step& step) { return step.level(use.memory).value_or(peak) < peak - (0.01 * total); });
  return peak >= 0.7 * total && moved.seconds <= 0.1 * steps.all([](const Step&) { return true; }).seconds;
}

std::optional<double> utilization_at(const GpuList& gpus, const Step& step) {
  return mean_over(gpus, [&](const Usage& load) { return step.level(load); });
}

std::optional<double> mean_utilization(const GpuList& gpus, const Steps& steps) {
  return mean_over(gpus, [&](const Usage& load) { return steps.mean(load); });
}

std::string name_gpus(const GpuList& gpus) {
  constexpr size_t kMostNamed = 4;
  if (gpus.size() > kMostNamed) return format("{} GPUs", gpus.size());
  std::vector<std::string> labels;
  for (const auto* use : gpus) labels.push_back(label_of(use->device));
  return join_as_prose(labels);
}

Finding about(const GpuList& gpus, Finding finding) {
  for (const auto* use : gpus) finding.devices.push_back(use->device.id);
  return finding;
}

}  // namespace runmeter
