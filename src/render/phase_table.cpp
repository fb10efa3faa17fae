#include "render/phase_table.h"

#include <algorithm>

#include "base/escape.h"
#include "base/format.h"
#include "base/units.h"

namespace runmeter {
namespace {

std::string bytes_if_any(std::optional<double> first, std::optional<double> second = {}) {
  const double bytes = first.value_or(0) + second.value_or(0);
  return bytes >= 1 ? format_bytes(bytes) : "";
}

std::vector<std::string> to_row(const PhaseGroup& group, double duration_s) {
  const auto& used = group.used;
  const auto mean = [&](std::optional<double> seconds) {
    return seconds && group.seconds > 0 ? format_number(*seconds / group.seconds) : "";
  };
  std::string name;
  for (size_t level = 0; level < group.depth; ++level) name += "· ";
  name += clip(printable(group.name), 40);
  if (group.count > 1) name += format(" ×{}", group.count);
  if (group.failures > 0) name += group.count > 1 ? format(" ({} failed)", group.failures) : " (failed)";
  if (!group.ended) name += " (unfinished)";
  return {name,
          format_seconds(group.seconds),
          duration_s > 0 ? format_percent(group.seconds / duration_s) : "",
          mean(used.cpu_seconds),
          bytes_if_any(used.peak_bytes),
          mean(used.gpu_seconds),
          bytes_if_any(used.read_bytes, used.write_bytes),
          bytes_if_any(used.received_bytes, used.sent_bytes),
          bytes_if_any(group.bytes)};
}

}  // namespace

TextTable tabulate_phases(const Report& report, size_t most) {
  const auto groups = group_phases(report.phases);
  // Among equals the outer one comes first, so that a row is never shown without its parent.
  std::vector<std::pair<double, size_t>> longest;
  longest.reserve(groups.size());
  for (size_t index = 0; index < groups.size(); ++index) longest.emplace_back(-groups[index].seconds, index);
  std::ranges::sort(longest);
  longest.resize(std::min(most, longest.size()));
  std::ranges::sort(longest, {}, &std::pair<double, size_t>::second);

  TextTable table = {{"phase", "time", "share", "cores", "memory", "GPUs", "disk", "network", "moved"}};
  for (const auto& [seconds, index] : longest) table.push_back(to_row(groups[index], report.duration_s));
  const auto add_remark = [&](std::string text) { table.emplace_back(table.front().size()).front() = std::move(text); };
  if (groups.size() > most) add_remark(format("({} shorter)", groups.size() - most));
  if (report.unrecorded_phases > 0) add_remark(format("({} past the limit)", report.unrecorded_phases));
  return tidy(std::move(table));
}

}  // namespace runmeter
