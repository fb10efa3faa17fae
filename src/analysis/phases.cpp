#include "analysis/phases.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/units.h"

namespace runmeter {
namespace {

/// Deeper phases are listed under their ancestor at this depth, so that paths stay short.
constexpr size_t kDeepest = 16;

Meanwhile to_meanwhile(const PhaseDigest& digest, double seconds) {
  Meanwhile used{.peak_bytes = digest.peak_bytes,
                 .read_bytes = digest.read_bytes,
                 .write_bytes = digest.write_bytes,
                 .received_bytes = digest.received_bytes,
                 .sent_bytes = digest.sent_bytes};
  if (digest.cpu_us) used.cpu_seconds = *digest.cpu_us / kSecond;
  if (digest.gpu_usage_ppm) used.gpu_seconds = *digest.gpu_usage_ppm / kWhole * seconds;
  return used;
}

void assign_lanes(std::vector<PhaseUse>& phases) {
  std::vector<double> busy_until;
  for (auto& phase : phases) {
    phase.lane = phase.parent ? phases[*phase.parent].lane + 1 : 0;
    while (phase.lane < busy_until.size() && busy_until[phase.lane] > phase.from_s) ++phase.lane;
    busy_until.resize(std::max(busy_until.size(), phase.lane + 1));
    busy_until[phase.lane] = phase.to_s;
  }
}

void add_part(std::optional<double>& sum, std::optional<double> amount, double share) {
  if (amount) sum = sum.value_or(0) + (*amount * share);
}

/// Of phases that overlap, each adds only the part that the earlier ones did not cover.
void absorb(PhaseGroup& group, const PhaseUse& phase, double& covered_until_s) {
  const double added_s = std::max(0.0, phase.to_s - std::max(phase.from_s, covered_until_s));
  covered_until_s = std::max(covered_until_s, phase.to_s);
  ++group.count;
  group.ended = group.ended && phase.ended;
  group.failures += phase.exit_code.value_or(0) != 0 ? 1 : 0;
  group.seconds += added_s;
  add_part(group.bytes, phase.bytes, 1);
  group.used.peak_bytes = std::max(group.used.peak_bytes, phase.used.peak_bytes);
  for (const auto sum : {&Meanwhile::cpu_seconds, &Meanwhile::read_bytes, &Meanwhile::write_bytes,
                         &Meanwhile::received_bytes, &Meanwhile::sent_bytes, &Meanwhile::gpu_seconds}) {
    add_part(group.used.*sum, phase.used.*sum, added_s > 0 ? added_s / phase.seconds() : 0);
  }
}

std::vector<PhaseGroup> put_children_after_parents(const std::vector<PhaseGroup>& groups) {
  std::vector<std::vector<size_t>> trails(groups.size());
  for (size_t index = 0; index < groups.size(); ++index) {
    if (const auto parent = groups[index].parent) trails[index] = trails[*parent];
    trails[index].push_back(index);
  }
  std::ranges::sort(trails);
  std::vector<size_t> places(groups.size());
  std::vector<PhaseGroup> ordered;
  for (const auto& trail : trails) {
    places[trail.back()] = ordered.size();
    auto& group = ordered.emplace_back(groups[trail.back()]);
    if (group.parent) group.parent = places[*group.parent];
  }
  return ordered;
}

}  // namespace

std::vector<PhaseUse> list_phases(const Run& run, const Digest& digest, double duration_s) {
  std::vector<Phase> phases;
  apply_marks(run.phase_marks, phases);
  std::vector<std::pair<int64_t, size_t>> order;
  for (size_t number = 0; number < phases.size(); ++number) {
    if (!phases[number].name.empty()) order.emplace_back(phases[number].from_us, number);
  }
  std::ranges::sort(order);
  std::vector<std::optional<size_t>> places(phases.size());
  std::vector<PhaseUse> uses;
  for (const auto& [from_us, number] : order) {
    const auto& phase = phases[number];
    PhaseUse use{.name = phase.name,
                 .parent = phase.parent ? places[*phase.parent] : std::nullopt,
                 .from_s = std::min(to_seconds(from_us), duration_s),
                 .to_s = phase.to_us ? std::min(to_seconds(*phase.to_us), duration_s) : duration_s,
                 .ended = phase.to_us.has_value(),
                 .bytes = phase.bytes,
                 .exit_code = phase.exit_code};
    // A phase that outlasts the one in which it began only overlaps it.
    while (use.parent && use.ended && use.to_s > uses[*use.parent].to_s) use.parent = uses[*use.parent].parent;
    if (number < digest.phases.size()) use.used = to_meanwhile(digest.phases[number], use.seconds());
    places[number] = uses.size();
    uses.push_back(std::move(use));
  }
  assign_lanes(uses);
  return uses;
}

std::vector<PhaseGroup> group_phases(const std::vector<PhaseUse>& phases) {
  std::vector<PhaseGroup> groups;
  std::vector<double> covered_until_s;
  std::vector<size_t> group_of;
  std::map<std::pair<std::optional<size_t>, std::string_view>, size_t> known;
  for (const auto& phase : phases) {
    auto parent = phase.parent ? std::optional(group_of[*phase.parent]) : std::nullopt;
    if (parent && groups[*parent].depth == kDeepest) parent = groups[*parent].parent;
    const auto [place, added] = known.try_emplace({parent, phase.name}, groups.size());
    if (added) {
      groups.push_back({.path = parent ? groups[*parent].path + " / " + phase.name : phase.name,
                        .name = phase.name,
                        .parent = parent,
                        .depth = parent ? groups[*parent].depth + 1 : 0});
      covered_until_s.push_back(0);
    }
    group_of.push_back(place->second);
    absorb(groups[place->second], phase, covered_until_s[place->second]);
  }
  return put_children_after_parents(groups);
}

}  // namespace runmeter
