#include "render/summary.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "render/cache_table.h"
#include "render/gpu_summary.h"
#include "render/resource_rows.h"
#include "render/words.h"

namespace runmeter {
namespace {

constexpr size_t kEventsListed = 5;

/// The busiest, and the largest. The programs that are not listed join the remainder, so that the shares still add up.
std::vector<ProgramRow> program_rows(const Report& report, size_t listed) {
  std::vector<ProgramUse> shown;
  ProgramUse others{.name = "(other programs)"};
  const auto largest = std::ranges::max_element(report.programs, {}, &ProgramUse::peak_bytes);
  for (const auto& program : report.programs) {
    if (program.remainder ? program.name != others.name : shown.size() < listed || &program == &*largest) {
      shown.push_back(program);
    } else {
      others.cpu_seconds += program.cpu_seconds;
      others.peak_bytes = std::max(others.peak_bytes, program.peak_bytes);
    }
  }
  if (others.cpu_seconds > 0) shown.push_back(others);

  const double total = report.cpu.total.value_or(0);
  std::vector<ProgramRow> rows;
  rows.reserve(shown.size());
  for (const auto& program : shown) {
    rows.push_back({.name = program.name,
                    .cpu = format_seconds(program.cpu_seconds),
                    .share = total > 0 ? format_percent(std::min(1.0, program.cpu_seconds / total)) : "",
                    .peak = program.peak_bytes ? format_bytes(static_cast<double>(*program.peak_bytes)) : ""});
  }
  return rows;
}

std::vector<std::string> alerts(const Report& report) {
  std::vector<std::string> lines;
  if (const auto damage = describe(report.damage)) lines.push_back(*damage);
  auto events = report.events;
  const auto& verdict = report.verdict;
  const auto xids = std::ranges::count(events, Event::Type::xid, &Event::type);
  std::erase_if(events, [&](const Event& event) {
    return (event.type == Event::Type::oom_kill && verdict.has("oom-killed")) ||
           (event.type == Event::Type::xid && xids == 1 && verdict.has("gpu-xid"));
  });
  for (const auto& event : std::span(events).first(std::min(events.size(), kEventsListed))) {
    lines.push_back(format("At {}, {}.", format_seconds(to_seconds(event.time_us)), describe(event, report)));
  }
  if (events.size() > kEventsListed) {
    lines.push_back(format("{} more events are in runmeter show --json.", events.size() - kEventsListed));
  }
  return lines;
}

std::string pressure(const Report::Host& host) {
  std::vector<std::string> parts;
  for (const auto& [name, usage] :
       {std::pair{"CPU", &host.pressure_cpu}, {"memory", &host.pressure_memory}, {"I/O", &host.pressure_io}}) {
    if (usage->mean) parts.push_back(format("{} {}", name, format_percent(std::min(1.0, *usage->mean))));
  }
  return parts.empty() ? "" : join(parts, ", ") + " of the time, host-wide";
}

std::vector<Label> facts(const Report& report) {
  const auto& identity = report.identity;
  std::vector<std::string> labels;
  labels.reserve(identity.labels.size());
  for (const auto& label : identity.labels) labels.push_back(label.key + "=" + label.value);
  std::vector<Label> lines = {
      {"Project", identity.project}, {"Command", join(identity.command, " ")}, {"Labels", join(labels, ", ")}};
  if (identity.ci) lines.insert(lines.end(), {{"Job", describe(*identity.ci)}, {"Link", identity.ci->url}});
  if (identity.started_unix_us > 0)
    lines.push_back({"Started", format_utc(identity.started_unix_us).substr(0, 19) + "Z"});
  lines.push_back({"Server", describe(report.hardware)});
  if (report.sharing) lines.push_back({"Tenancy", describe(*report.sharing)});
  lines.push_back({"Rented as", describe(report.cloud)});
  lines.push_back({"Imported from", identity.imported_from});
  if (report.user_seconds && report.system_seconds) {
    lines.push_back({"CPU time", format("{} user, {} system", format_seconds(*report.user_seconds),
                                        format_seconds(*report.system_seconds))});
  }
  if (report.minor_faults && report.major_faults) {
    lines.push_back({"Faults", format("{:.0f} minor, {:.0f} major", *report.minor_faults, *report.major_faults)});
  }
  if (report.cgroup_charge.peak) {
    lines.push_back({"Cgroup", format("charged up to {}; schedulers report this figure, which includes page cache",
                                      format_bytes(*report.cgroup_charge.peak))});
  }
  lines.push_back({"Stalled on", pressure(report.host)});
  std::erase_if(lines, [](const Label& line) { return line.value.empty(); });
  return lines;
}

std::vector<std::string> distinct_reasons(const std::vector<Remark>& remarks,
                                          std::span<const std::string_view> figures) {
  std::vector<std::string> reasons;
  for (const auto& remark : remarks) {
    if (std::ranges::count(figures, remark.figure) > 0 && std::ranges::count(reasons, remark.reason) == 0) {
      reasons.push_back(remark.reason);
    }
  }
  return reasons;
}

std::vector<std::string> notes(const Report& report) {
  constexpr std::array<std::string_view, 8> kShown = {"gpu.utilization",   "gpu.memory_used_bytes", "cpu.seconds",
                                                      "memory.mean_bytes", "memory.peak_bytes",     "disk.read_bytes",
                                                      "disk.write_bytes",  "network.sent_bytes"};
  std::vector<std::string> lines;
  for (const auto& reason : distinct_reasons(report.lower_bounds, kShown)) {
    lines.push_back(format("≥ Lower bound: {}.", reason));
  }
  for (const auto& reason : distinct_reasons(report.unavailable, kShown)) {
    if (reason != kNotRecorded) lines.push_back(format("- Not known: {}.", reason));
  }
  if (const auto seconds = report.unattributed_seconds; seconds > std::max(1.0, report.cpu.total.value_or(0) / 10))
    lines.push_back(format("Another {} of the host's CPU cannot be attributed: it went to neighbours, or to daemons.",
                           format_seconds(seconds.value_or(0))));
  if (report.identity.target == Target::runner)
    lines.emplace_back("The runner is dedicated, so these are the whole machine's figures, containers included.");
  if (report.throttled_fraction && *report.throttled_fraction >= 0.01 && !report.verdict.has("cpu-throttled"))
    lines.push_back(format("The CPU quota ran out in {} of its periods.", format_percent(*report.throttled_fraction)));
  if (report.pruned && report.samples > 0)
    lines.emplace_back("The samples were pruned to keep the history under its size limit.");
  if (report.recorder_cpu.total) {
    auto cost = format("Recording took {} of CPU", format_seconds(*report.recorder_cpu.total));
    if (report.duration_s >= 1) cost += format(" ({} of a core)", format_percent(report.recorder_cpu.mean.value_or(0)));
    if (report.recorder_bytes) cost += format(" and {}", format_bytes(*report.recorder_bytes));
    lines.push_back(format("{} for {}.", cost, format_count(report.samples, "sample", "samples")));
  }
  return lines;
}

}  // namespace

Summary summarize(const Report& report, Detail detail) {
  const bool full = detail == Detail::full;
  Summary summary{.resources = resource_rows(report, detail),
                  .programs = program_rows(report, full ? 10 : 3),
                  .phases = tabulate_phases(report, full ? 40 : 8),
                  .caches = tabulate_caches(report),
                  .alerts = alerts(report),
                  .facts = full ? facts(report) : std::vector<Label>{}};
  summarize_gpus(report, detail, summary);
  for (auto& note : notes(report)) summary.notes.push_back(std::move(note));
  return summary;
}

}  // namespace runmeter
