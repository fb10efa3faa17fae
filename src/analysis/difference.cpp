#include "analysis/difference.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/median.h"
#include "base/format.h"
#include "base/units.h"

namespace runmeter {
namespace {

using enum Change::Unit;
using Figure = std::optional<double>;
using Values = std::map<std::string, double>;

constexpr size_t kFewestForNoise = 3;
constexpr double kAssumedNoise = 0.10;
constexpr double kLeastNoise = 0.03;
constexpr double kLeastSeconds = 0.05;

struct Measure {
  std::string_view key;
  std::string_view label;
  Change::Unit unit;
  double least;  // change that means anything
  Figure (*pick)(const Report&);
};

constexpr auto kMeasures = std::to_array<Measure>({
    {"duration_s", "Duration", seconds, kLeastSeconds,
     [](const Report& run) { return run.untimed ? Figure() : run.duration_s; }},
    {"cpu.seconds", "CPU time", seconds, kLeastSeconds, [](const Report& run) { return run.cpu.total; }},
    {"memory.peak_bytes", "Peak memory", bytes, 8 * kMiB, [](const Report& run) { return run.memory.peak; }},
    {"disk.read_bytes", "Disk read", bytes, 8 * kMiB, [](const Report& run) { return run.disk_read.total; }},
    {"disk.write_bytes", "Disk write", bytes, 8 * kMiB, [](const Report& run) { return run.disk_write.total; }},
    {"network.received_bytes", "Network in", bytes, 8 * kMiB, [](const Report& run) { return run.received.total; }},
    {"network.sent_bytes", "Network out", bytes, 8 * kMiB, [](const Report& run) { return run.sent.total; }},
    {"gpu.utilization", "GPU utilization", share, 0.03,
     [](const Report& run) { return run.gpu ? run.gpu->utilization : Figure(); }},
    {"gpu.memory_used_bytes", "GPU memory", bytes, 64 * kMiB,
     [](const Report& run) { return run.gpu ? run.gpu->memory.peak : Figure(); }},
    {"cost.usd", "Cost", usd, 0.001,
     [](const Report& run) { return run.verdict.cost ? run.verdict.cost->usd : Figure(); }},
});

/// Three standard deviations, estimated from the median's so that one odd run does not hide a change.
double noise_in(std::vector<double> values, double level) {
  if (values.size() < kFewestForNoise) return kAssumedNoise * level;
  const double middle = median(values).value_or(0);
  for (auto& value : values) value = std::abs(value - middle);
  return std::max(kLeastNoise * level, 3 * 1.4826 * median(values).value_or(0));
}

bool is_one_sided(const Change& change) { return !change.before || !change.after; }

class Comparer {
 public:
  Comparer(std::span<const Report> baseline, const Report& subject, std::span<const Report> usual)
      : baseline_(baseline), subject_(subject), usual_(usual) {}

  /// A change for each key that `tabulate` gives for any of the runs compared.
  [[nodiscard]] std::vector<Change> compare(const auto& tabulate, Change::Unit unit, double least) const {
    const auto gather = [&](std::span<const Report> runs) {
      std::map<std::string, std::vector<double>> gathered;
      for (const auto& run : runs) {
        for (const auto& [key, value] : tabulate(run)) gathered[key].push_back(value);
      }
      return gathered;
    };
    auto before = gather(baseline_);
    auto usual = gather(usual_);
    const Values after = tabulate(subject_);
    // What most earlier runs lacked is not usual.
    std::erase_if(before, [&](const auto& entry) { return 2 * entry.second.size() < baseline_.size(); });
    for (const auto& entry : after) before.try_emplace(entry.first);
    std::vector<Change> changes;
    for (const auto& [key, values] : before) {
      auto& change = changes.emplace_back(Change{.key = key, .label = key, .unit = unit, .before = median(values)});
      if (after.contains(key)) change.after = after.at(key);
      change.noise = std::max(least, noise_in(usual[key], std::abs(change.before.value_or(0))));
      change.significant = std::abs(change.delta()) > change.noise;
    }
    std::ranges::stable_sort(changes, std::greater{}, [](const Change& change) { return std::abs(change.delta()); });
    return changes;
  }

 private:
  std::span<const Report> baseline_;
  const Report& subject_;
  std::span<const Report> usual_;
};

/// Which of two overlapping phases ends first decides whether one is inside the other, so a name that `like` has in one
/// place only is taken to be there.
Values phase_seconds(const Report& run, const std::vector<PhaseGroup>& like) {
  const auto groups = group_phases(run.phases);
  Values values;
  for (const auto& group : groups) {
    const bool unique = std::ranges::count(groups, group.name, &PhaseGroup::name) == 1 &&
                        std::ranges::count(like, group.name, &PhaseGroup::name) == 1;
    values[unique ? std::ranges::find(like, group.name, &PhaseGroup::name)->path : group.path] += group.seconds;
  }
  return values;
}

Values own_means(const Report& run) {
  Values values;
  for (const auto& [name, usage] : run.own_series) {
    if (usage.mean && run.identity.imported_from.empty())
      values[name + (usage.total ? ", a second" : ", mean")] = *usage.mean;
  }
  return values;
}

Values by_program(const Report& run, Figure (*pick)(const ProgramUse&)) {
  Values values;
  for (const auto& program : run.programs) {
    if (const auto value = pick(program); value && !program.remainder) values[program.name] = *value;
  }
  return values;
}

/// The largest part that moved with the whole, if it explains a fair share of that.
std::optional<Change> blame(const std::vector<Change>& parts, const std::vector<Change>& figures,
                            std::string_view key) {
  const auto whole = std::ranges::find(figures, key, &Change::key);
  if (whole == figures.end() || !whole->significant) return std::nullopt;
  const auto found = std::ranges::find_if(
      parts, [&](const Change& part) { return part.significant && part.delta() / whole->delta() >= 0.25; });
  return found == parts.end() ? std::nullopt : std::optional(*found);
}

/// Down to the innermost phase that still explains most of it.
Change narrow(Change blamed, const std::vector<Change>& phases) {
  const double delta = blamed.delta();
  const auto inside = blamed.key + " / ";
  for (const auto& phase : phases) {
    if (phase.significant && phase.key.starts_with(inside) && phase.key.size() > blamed.key.size() &&
        phase.delta() / delta >= 0.7)
      blamed = phase;
  }
  return blamed;
}

std::vector<std::string> find_caveats(const Report& before, const Report& after) {
  std::vector<std::string> caveats;
  const auto either = [&](bool (*holds)(const Report&), const char* caveat) {
    if (holds(before) || holds(after)) caveats.emplace_back(caveat);
  };
  either([](const Report& run) { return run.state != State::finished || run.signal || run.exit_code.value_or(0) != 0; },
         "A run did not succeed, so it may have done only part of the work.");
  either([](const Report& run) { return run.sharing && std::ranges::count(run.sharing->resources, "cpu") > 0; },
         "Other work used the server's CPUs during a run, which can slow it.");
  either([](const Report& run) { return run.work_elsewhere.has_value(); },
         "A run handed work to a daemon, which its figures miss.");
  either([](const Report& run) { return run.unrecorded_phases > 0; },
         "A run had more phases than are recorded, so its later ones are left out.");
  either([](const Report& run) { return !std::ranges::all_of(run.phases, &PhaseUse::ended); },
         "A phase never ended, and counts to the end of its run.");
  const auto machine = [](const Report& run) {
    return std::tuple(run.hardware.cpu_model, run.cpu_limit.value_or(Limit{}).amount,
                      run.gpu ? run.gpu->devices.size() : 0, run.gpu ? run.gpu->devices.front().device.name : "");
  };
  if (machine(before) != machine(after)) caveats.emplace_back("The runs had different CPUs or GPUs.");
  return caveats;
}

}  // namespace

Difference find_difference(std::span<const Report> baseline, const Report& subject, std::span<const Report> usual) {
  const Comparer comparer(baseline, subject, usual);
  Difference difference{.noise_runs = usual.size() < kFewestForNoise ? 0 : std::ssize(usual)};
  for (const auto& measure : kMeasures) {
    const auto tabulate = [&](const Report& run) {
      const auto value = measure.pick(run);
      return value ? Values{{std::string(measure.key), *value}} : Values{};
    };
    for (auto& change : comparer.compare(tabulate, measure.unit, measure.least)) {
      change.label = measure.label;
      // A figure that was not measured is not zero.
      change.significant = change.significant && !is_one_sided(change);
      difference.figures.push_back(std::move(change));
    }
  }
  for (auto& change : comparer.compare(own_means, number, 0)) {
    if (!is_one_sided(change)) difference.figures.push_back(std::move(change));
  }
  // A run that named no phases or programs did not go without them.
  const auto both = [&](const auto& has) { return has(baseline.back()) && has(subject); };
  const double least_s = std::max(kLeastSeconds, 0.01 * subject.duration_s);
  if (both([](const Report& run) { return !run.phases.empty(); })) {
    const auto groups = group_phases(subject.phases);
    difference.phases =
        comparer.compare([&](const Report& run) { return phase_seconds(run, groups); }, seconds, least_s);
  }
  if (!both([](const Report& run) { return run.unrecorded_phases == 0; }))
    std::erase_if(difference.phases, is_one_sided);
  if (const auto phase = blame(difference.phases, difference.figures, "duration_s"))
    difference.phase_to_blame = narrow(*phase, difference.phases);
  if (both([](const Report& run) { return !std::ranges::all_of(run.programs, &ProgramUse::remainder); })) {
    const auto cpu = [](const Report& run) {
      return by_program(run, [](const ProgramUse& use) { return Figure(use.cpu_seconds); });
    };
    const auto peak = [](const Report& run) {
      return by_program(run, [](const ProgramUse& use) { return Figure(use.peak_bytes); });
    };
    difference.programs = comparer.compare(cpu, seconds, std::max(kLeastSeconds, 0.01 * subject.cpu.total.value_or(0)));
    difference.program_to_blame = blame(difference.programs, difference.figures, "cpu.seconds");
    difference.memory_to_blame =
        blame(comparer.compare(peak, bytes, 8 * kMiB), difference.figures, "memory.peak_bytes");
  }
  difference.caveats = find_caveats(baseline.back(), subject);
  return difference;
}

}  // namespace runmeter
