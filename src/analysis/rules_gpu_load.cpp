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

constexpr double kBusy = 0.8;

Found unused(const Case& job) {
  const auto gpus = gpus_where(job.report, [&](const GpuDeviceUse& use) { return is_unused(use, job.steps); });
  if (gpus.empty()) return {};
  double held_bytes = 0;
  bool blip = false;
  for (const auto* use : gpus) {
    held_bytes += use->memory.peak.value_or(0);
    blip = blip || use->utilization.peak > 0;
  }
  const auto working = std::ssize(used_gpus(job.report, job.steps));
  const double duration_s = job.report.duration_s;
  const auto holding =
      held_bytes >= 64 * kMiB ? format(", though the job held {} there", format_bytes(held_bytes)) : "";
  auto action = working > 0
                    ? format("Request {}, or spread the work over all of them.", format_count(working, "GPU", "GPUs"))
                    : "Request no GPU, or check that the code moves its work to the device.";
  return about(gpus, job.finding(warning,
                                 format("{} {} {} in {}{}.", name_gpus(gpus), gpus.size() == 1 ? "was" : "were",
                                        blip ? "all but unused" : "never used", format_seconds(duration_s), holding),
                                 std::move(action),
                                 {{"idle_gpu_hours", static_cast<double>(gpus.size()) * duration_s / 3600},
                                  {"memory_held_bytes", held_bytes}},
                                 Stretch{0, duration_s}));
}

Found low(const Case& job) {
  const auto gpus = used_gpus(job.report, job.steps);
  const auto load = mean_utilization(gpus, job.steps);
  if (!load || *load >= job.thresholds.gpu_low) return {};
  return about(
      gpus,
      job.finding(warning, format("{} worked only {} of the time.", name_gpus(gpus), format_percent(*load)),
                  "Use larger batches or a faster input pipeline, or take a smaller GPU.", {{"utilization", *load}}));
}

/// A GPU that spins in a collective operation reads 100%, but draws little power and moves nothing.
bool is_spinning(const Case& job, const GpuDeviceUse& use, const Step& step) {
  const auto power = step.level(use.power);
  const double own_peak = use.power.peak.value_or(0);
  const double low_power = job.thresholds.gpu_stall_power * use.power_limit_watts.value_or(own_peak);
  if (!power || *power >= low_power || step.level(use.utilization) < 0.97) return false;
  // A job that never drew more may simply be a light one.
  const bool traffic_known =
      step.level(use.pcie_sent) || step.level(job.report.sent) || step.level(job.report.disk_write);
  if (*power > 0.7 * own_peak && (!traffic_known || *power > 0.75 * low_power)) return false;
  if (std::ranges::any_of(job.report.own_series,
                          [&](const OwnSeries& own) { return own.usage.total && step.level(own.usage) > 0; }))
    return false;
  const auto rate = [&](const Usage& in, const Usage& out) {
    return step.level(in).value_or(0) + step.level(out).value_or(0);
  };
  const auto& report = job.report;
  const auto& ports = report.interconnect;
  // Polling keeps a little traffic on the GPU's links, and the network counts the whole host.
  return rate(use.pcie_received, use.pcie_sent) < 50 * kMiB && rate(use.nvlink_received, use.nvlink_sent) < 50 * kMiB &&
         rate(report.received, report.sent) < kMiB && (!ports || rate(ports->received, ports->sent) < kMiB) &&
         rate(report.disk_read, report.disk_write) < 10 * kKiB;
}

Found stalled(const Case& job) {
  const auto gpus = used_gpus(job.report, job.steps);
  const auto stretch = job.steps.longest([&](const Step& step) {
    const auto spins = [&](const GpuDeviceUse* use) { return is_spinning(job, *use, step); };
    // The rank that the others wait for is idle.
    const auto waits = [&](const GpuDeviceUse* use) {
      return spins(use) || step.level(use->utilization).value_or(1) < 0.01;
    };
    return std::ranges::any_of(gpus, spins) && std::ranges::all_of(gpus, waits);
  });
  if (stretch.seconds == 0 || stretch.seconds < job.thresholds.stall_time) return {};
  return about(
      gpus,
      job.finding(critical,
                  format("The job looks stalled: for {} its GPUs read 100% but drew little power and moved no data.",
                         format_seconds(stretch.seconds)),
                  "Look for a rank that hangs in a collective operation (NCCL_DEBUG=INFO, py-spy dump).",
                  {{"stalled_s", stretch.seconds}}, stretch));
}

Found saturated(const Case& job) {
  const auto gpus = used_gpus(job.report, job.steps);
  const auto load = mean_utilization(gpus, job.steps);
  if (!load || *load <= job.thresholds.gpu_saturated || job.has("gpu-stalled")) return {};
  return about(gpus, job.finding(info, format("{} worked {} of the time.", name_gpus(gpus), format_percent(*load)),
                                 "To finish sooner, take more GPUs or faster ones.", {{"utilization", *load}}));
}

Found imbalance(const Case& job) {
  const auto load_of = [&](const GpuDeviceUse* use) { return job.steps.mean(use->utilization).value_or(0); };
  const auto known = [&](const GpuDeviceUse& use) { return job.steps.mean(use.utilization).has_value(); };
  const auto ends_of = [&](const GpuList& gpus) {
    if (gpus.empty()) return gpus;
    const auto [least, most] = std::ranges::minmax(gpus, {}, load_of);
    return load_of(most) - load_of(least) > job.thresholds.gpu_imbalance ? GpuList{least, most} : GpuList{};
  };
  auto ends =
      ends_of(gpus_where(job.report, [&](const auto& use) { return known(use) && !is_unused(use, job.steps); }));
  // Where unused GPUs explain it all, their finding is the warning.
  const auto severity = ends.empty() ? info : warning;
  if (ends.empty()) ends = ends_of(gpus_where(job.report, known));
  if (ends.empty()) return {};
  const double least = load_of(ends[0]);
  const double most = load_of(ends[1]);
  return about(ends, job.finding(severity,
                                 format("The load is uneven: {} worked {} of the time, against {} for {}.",
                                        label_of(ends[1]->device), format_percent(most), format_percent(least),
                                        label_of(ends[0]->device)),
                                 "Give each GPU an equal share of the data or the layers.",
                                 {{"lowest_utilization", least}, {"highest_utilization", most}}));
}

Found low_occupancy(const Case& job) {
  // Large matrix products fill the tensor cores with few warps.
  const auto gpus = gpus_where(job.report, [&](const GpuDeviceUse& use) {
    const double low = job.thresholds.gpu_occupancy_low;
    return use.utilization.mean >= kBusy && use.sm_occupancy.value_or(1) < low && use.tensor_active.value_or(0) < low;
  });
  if (gpus.empty() || job.has("gpu-stalled")) return {};
  const double occupancy = gpus.front()->sm_occupancy.value_or(0);
  const double load = gpus.front()->utilization.mean.value_or(0);
  return about(
      gpus, job.finding(warning,
                        format("{} worked {} of the time, but at an SM occupancy of only {}.", name_gpus(gpus),
                               format_percent(load), format_percent(occupancy)),
                        "The kernels are too small for the GPU: use larger batches, fuse them, or take a smaller GPU.",
                        {{"utilization", load}, {"sm_occupancy", occupancy}}));
}

Found throttled(const Case& job) {
  const auto by_fault = [](const GpuDeviceUse& use) {
    return std::ranges::max(std::span(use.throttled_by).subspan(1)).value_or(0);
  };
  const auto by_cap = [](const GpuDeviceUse& use) { return use.throttled_by[0].value_or(0); };
  const double noticeable = job.thresholds.gpu_throttled;
  auto gpus = gpus_where(job.report, [&](const GpuDeviceUse& use) { return by_fault(use) > noticeable; });
  const bool faulty = !gpus.empty();
  // A busy GPU at its power cap works as designed, and so does one that meets the cap only while it is busy.
  if (!faulty) {
    gpus = gpus_where(job.report, [&](const GpuDeviceUse& use) {
      const double load = use.whole_utilization.mean.value_or(use.utilization.mean.value_or(1));
      return load < kBusy && by_cap(use) > load + noticeable;
    });
  }
  if (gpus.empty()) return {};
  const auto& worst =
      *std::ranges::max(gpus, {}, [&](const auto* use) { return faulty ? by_fault(*use) : by_cap(*use); });
  const auto stretch = job.steps.all([&](const Step& step) { return step.level(worst.throttled) > noticeable; });
  return about(gpus, job.finding(warning,
                                 format("The clocks of {} were held back {}.", label_of(worst.device),
                                        describe_throttling(worst.throttled_by)),
                                 faulty ? "Have the node's cooling and power supply checked, or move to another node."
                                        : "Check the card's power limit with nvidia-smi -q -d POWER.",
                                 {{"throttled_fraction", faulty ? by_fault(worst) : by_cap(worst)}},
                                 stretch.seconds > 0 ? stretch : Stretch{0, job.report.duration_s}));
}

Found starved(const Case& job, const Steps::Condition& saturated, std::string_view why, std::string action) {
  const auto gpus = used_gpus(job.report, job.steps);
  const auto stretch = job.steps.all([&](const Step& step) {
    return utilization_at(gpus, step).value_or(1) < job.thresholds.gpu_starved && saturated(step);
  });
  if (!job.steps.is_sustained(stretch)) return {};
  return about(gpus, job.finding(warning,
                                 format("For {}, {} mostly waited while {}.", format_seconds(stretch.seconds),
                                        name_gpus(gpus), why),
                                 std::move(action), {{"waiting_s", stretch.seconds}}, stretch));
}

Found starved_by_cpu(const Case& job) {
  const auto& report = job.report;
  const auto all_busy = [&](const Step& step) {
    return report.cpu_limit && step.level(report.cpu) >= 0.9 * report.cpu_limit->amount;
  };
  if (auto found = starved(job, all_busy, "the CPUs were saturated",
                           "Request more CPUs for each GPU, or prepare the data ahead of the job."))
    return found;
  return starved(
      job, [&](const Step& step) { return job.runs_on_one_core(step); }, "one thread was saturated",
      "Feed the GPU from several workers, each with a CPU, or use larger batches.");
}

Found starved_by_disk(const Case& job) {
  return starved(
      job, [&](const Step& step) { return job.waits_for_storage(step); }, "the disk was saturated",
      "Copy the data to a faster local disk, or read ahead in larger pieces.");
}

Found idle(const Case& job) {
  const auto gpus = used_gpus(job.report, job.steps);
  const auto stretch =
      job.steps.longest([&](const Step& step) { return utilization_at(gpus, step).value_or(1) < 0.01; });
  if (!job.steps.is_sustained(stretch) || job.has("gpu-low gpu-starved-by-cpu gpu-starved-by-disk")) return {};
  return about(gpus, job.finding(warning,
                                 format("{} stood idle for {}, from {} on.", name_gpus(gpus),
                                        format_seconds(stretch.seconds), format_seconds(stretch.from_s)),
                                 "Check for a hang, or run that part as a job of its own without a GPU.",
                                 {{"idle_s", stretch.seconds}}, stretch));
}

constexpr auto kRules = std::to_array<Rule>({
    {"gpu-stalled", stalled},
    {"gpu-unused", unused},
    {"gpu-low", low},
    {"gpu-starved-by-cpu", starved_by_cpu},
    {"gpu-starved-by-disk", starved_by_disk},
    {"gpu-idle", idle},
    {"gpu-imbalance", imbalance},
    {"gpu-low-occupancy", low_occupancy},
    {"gpu-throttled", throttled},
    {"gpu-saturated", saturated},
});

}  // namespace

std::span<const Rule> gpu_load_rules() { return kRules; }

}  // namespace runmeter
