#include <algorithm>
#include <array>

#include "analysis/rule.h"
#include "analysis/xid.h"
#include "base/format.h"
#include "base/units.h"

namespace runmeter {
namespace {

using enum Severity;
using Found = std::optional<Finding>;

std::vector<Event> events_of(const Report& report, Event::Type type) {
  auto events = report.events;
  std::erase_if(events, [&](const Event& event) { return event.type != type; });
  return events;
}

std::optional<Stretch> span_of(const std::vector<Event>& events) {
  if (events.empty()) return std::nullopt;
  return Stretch{to_seconds(events.front().time_us), to_seconds(events.back().time_us)};
}

Found oom_killed(const Case& job) {
  const auto& report = job.report;
  const bool fatal = report.oom_killed == true;
  if (!fatal && report.oom_kills.value_or(0) == 0) return {};
  const auto when =
      span_of(events_of(report, Event::Type::oom_kill)).value_or(Stretch{report.duration_s, report.duration_s});
  std::vector<Evidence> evidence = {{"oom_kills", std::max(1.0, report.oom_kills.value_or(0))}};
  std::string limit;
  if (report.memory_limit) {
    evidence.push_back({"limit_bytes", report.memory_limit->amount});
    limit = format(", with a limit of {}", format_bytes(report.memory_limit->amount));
  }
  if (!fatal) {
    return job.finding(warning,
                       format("The kernel killed {} in the job's cgroup for lack of memory{}.",
                              format_count(round_to_whole(evidence[0].value), "process", "processes"), limit),
                       "Check that the job's results are whole, and request more memory.", evidence, when);
  }
  const auto next = job.verdict.advice ? job.verdict.advice->memory_bytes : std::nullopt;
  return job.finding(
      critical, format("The job was killed for lack of memory{}.", limit),
      next ? format("Try {}; the need is not known until a run ends.", format_size(*next)) : "Request more memory.",
      evidence, when);
}

bool points_to_node(const Event& event) {
  const auto culprit = explain_xid(event.value).culprit;
  return culprit == Culprit::hardware || culprit == Culprit::driver;
}

Found xid(const Case& job) {
  const auto& report = job.report;
  const auto events = events_of(report, Event::Type::xid);
  const double count =
      std::max(static_cast<double>(events.size()), report.gpu ? report.gpu->xid_errors.value_or(0) : 0);
  if (count == 0) return {};
  const auto* find_cause = "Look the codes up in the kernel's log (dmesg) and NVIDIA's XID catalogue.";
  if (events.empty()) {
    return job.finding(warning,
                       format("The GPUs reported {}.", format_count(round_to_whole(count), "XID fault", "XID faults")),
                       find_cause, {{"xid_errors", count}}, Stretch{0, report.duration_s});
  }
  const auto grave = std::ranges::find_if(events, points_to_node);
  const bool node = grave != events.end();
  const auto& shown = node ? *grave : events.front();
  const bool program = explain_xid(shown.value).culprit == Culprit::program;
  const auto* action = program ? "Run the job under compute-sanitizer to find the faulty kernel." : find_cause;
  auto found = job.finding(node ? critical : warning,
                           format("At {}, {} reported {}{}.", format_seconds(to_seconds(shown.time_us)),
                                  label_among(report.host.gpus, shown.device), describe_xid(shown.value),
                                  count > 1 ? format(" ({:.0f} faults in all)", count) : ""),
                           node ? "Move the job to another node, and tell this one's operator." : action,
                           {{"xid_errors", count}, {"code", static_cast<double>(shown.value)}}, span_of(events));
  for (const auto& event : events) {
    if (std::ranges::count(found.devices, event.device) == 0) found.devices.push_back(event.device);
  }
  return found;
}

constexpr auto kRules = std::to_array<Rule>({{"oom-killed", oom_killed, true}, {"gpu-xid", xid, true}});

}  // namespace

std::span<const Rule> fault_rules() { return kRules; }

}  // namespace runmeter
