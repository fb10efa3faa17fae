#include <algorithm>
#include <array>

#include "analysis/rule.h"
#include "base/format.h"
#include "base/units.h"

namespace runmeter {
namespace {

using enum Severity;
using Found = std::optional<Finding>;

Found stalled(const Case& job) {
  const auto& report = job.report;
  const auto stretch = job.steps.all([&](const Step& step) {
    const bool cpus_busy = report.cpu_limit && step.level(report.cpu) >= 0.8 * report.cpu_limit->amount;
    return !cpus_busy && job.waits_for_storage(step);
  });
  if (!job.steps.is_sustained(stretch)) return {};
  return job.finding(warning, format("For {}, the job was held up by storage.", format_seconds(stretch.seconds)),
                     "Use a faster or local disk, or read and write in larger pieces.",
                     {{"stalled_s", stretch.seconds}}, stretch);
}

Found disk_filling(const Case& job) {
  const auto& free = job.report.workdir_free;
  const auto range = job.steps.range(free);
  if (!free.first || !free.latest || !range) return {};
  const double lowest = std::min(range->first, *free.latest);
  const double taken = *free.first - lowest;
  const double size = *free.first + job.report.workdir_used.first.value_or(0);
  if (taken < 256 * kMiB) return {};
  // Only a disk that still fills at the end is heading anywhere.
  auto used = free;
  for (auto* levels : {&used.timeline, &used.recent}) {
    for (auto& level : *levels) level = static_cast<float>(free.peak.value_or(0) - level);
  }
  const auto trend = job.steps.steady_rise(used);
  const auto left_s =
      trend && trend->to_s >= job.report.duration_s ? std::optional(*free.latest / trend->per_second) : std::nullopt;
  const bool soon_full = left_s && *left_s < std::max(3600.0, job.report.duration_s);
  if (!soon_full && lowest >= job.thresholds.disk_free * size) return {};
  auto found = job.finding(warning,
                           format("Free space in the working directory fell from {} to {}.", format_bytes(*free.first),
                                  format_bytes(lowest)),
                           "Delete old checkpoints and temporary files, or use a larger disk.",
                           {{"free_bytes", lowest}, {"taken_bytes", taken}}, Stretch{0, job.report.duration_s});
  if (left_s) {
    found.message += format(" At that rate it is full in {}.", format_seconds(*left_s));
    found.evidence.push_back({"time_to_limit_s", *left_s});
    if (job.report.state == State::running && *left_s < 3600) found.severity = critical;
  }
  return found;
}

Found interconnect_unused(const Case& job) {
  const auto& report = job.report;
  const int64_t nodes = report.identity.layout.nodes;
  if (nodes < 2 || !report.interconnect) return {};
  const auto& [received, sent, errors] = *report.interconnect;
  // The subnet manager alone sends a few KiB a second.
  if (!received.mean || !sent.mean || *received.mean + *sent.mean > 16 * kKiB) return {};
  const double network = report.received.total.value_or(0) + report.sent.total.value_or(0);
  return job.finding(
      warning,
      format("The job spans {} nodes, but this one's InfiniBand carried nothing and its ordinary network {}.", nodes,
             format_bytes(network)),
      "Check that NCCL or MPI finds the adapters (NCCL_DEBUG=INFO, NCCL_IB_DISABLE, /dev/infiniband).",
      {{"nodes", static_cast<double>(nodes)},
       {"interconnect_bytes", received.total.value_or(0) + sent.total.value_or(0)},
       {"network_bytes", network}},
      Stretch{0, report.duration_s});
}

constexpr auto kRules = std::to_array<Rule>(
    {{"disk-filling", disk_filling}, {"io-stalled", stalled}, {"interconnect-unused", interconnect_unused}});

}  // namespace

std::span<const Rule> io_rules() { return kRules; }

}  // namespace runmeter
