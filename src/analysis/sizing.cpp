#include "analysis/sizing.h"

#include <algorithm>

#include "analysis/cpu_profile.h"
#include "base/format.h"
#include "base/units.h"

namespace runmeter {
namespace {

using Runs = std::vector<const PastRun*>;

/// CPUs and GPUs follow fewer runs than memory: too few of them only slows a job.
constexpr size_t kLatestRuns = 5;

int64_t round_up_size(double bytes) {
  int64_t step = 64 * kMiB;
  if (bytes > kGiB) step = 256 * kMiB;
  if (bytes > 4 * kGiB) step = 512 * kMiB;
  if (bytes > 8 * kGiB) step = kGiB;
  return round_up(std::min(bytes, 1e15) / static_cast<double>(step)) * step;
}

/// The least that the run is known to need.
std::optional<double> need_of(const PastRun& run) {
  return run.fate == Fate::out_of_memory ? std::max(run.peak_bytes, run.given_bytes) : run.peak_bytes;
}

struct Floor {
  double bytes = 0;
  std::string_view basis;
};

/// A run that did not reach its end is never grounds for shrinking, and one that was killed is grounds for more.
Floor floor_after(const PastRun& run) {
  const double given = run.given_bytes.value_or(0);
  if (run.fate == Fate::out_of_memory)
    return {2 * need_of(run).value_or(0), "twice what a run had when it ran out of memory"};
  if (run.fate == Fate::killed)
    return {1.5 * given, "half as much again as a run had when it was killed, perhaps for memory"};
  return {given, "what the latest runs were given, since they do not show the whole need"};
}

void size_memory(const Runs& runs, Advice& advice) {
  double highest = 0;
  std::vector<double> whole_peaks;
  std::optional<Floor> floor;  // holds until a later run succeeds
  for (const auto* run : runs) {
    highest = std::max(highest, need_of(*run).value_or(0));
    if (run->fate == Fate::succeeded && run->peak_bytes) {
      whole_peaks.push_back(*run->peak_bytes);
      floor.reset();
    } else if (run->fate != Fate::succeeded && (run->fate != Fate::failed || whole_peaks.empty())) {
      floor = std::ranges::max(floor.value_or(Floor{}), floor_after(*run), {}, &Floor::bytes);
    }
  }
  const double spread = whole_peaks.empty() ? 0 : highest - std::ranges::min(whole_peaks);
  const auto count = static_cast<double>(std::max<size_t>(1, whole_peaks.size()));
  const double by_rule = (1.1 * highest) + (128 * kMiB) + (((3 * spread) + (highest / 4) + (512 * kMiB)) / count);
  const auto [least, why] = floor.value_or(Floor{});
  if (highest == 0 && least == 0) return;
  advice.memory_bytes = round_up_size(std::max(by_rule, least));
  advice.known_need_bytes = highest;
  advice.memory_is_lower_bound = floor.has_value();
  advice.memory_basis = least > by_rule
                            ? std::string(why)
                            : format("the most that a run needed, {}, with a margin that shrinks as more runs agree",
                                     format_bytes(highest));
}

/// The latest that succeeded, or failing that the latest.
Runs latest(Runs runs, bool (*has_figure)(const PastRun&)) {
  std::erase_if(runs, [&](const PastRun* run) { return !has_figure(*run); });
  const auto unfinished = [](const PastRun* run) { return run->fate != Fate::succeeded; };
  if (!std::ranges::all_of(runs, unfinished)) std::erase_if(runs, unfinished);
  runs.erase(runs.begin(), runs.end() - std::min<ptrdiff_t>(kLatestRuns, std::ssize(runs)));
  return runs;
}

int64_t cpus_for(const PastRun& run) {
  // Where only a mean is known, the bursts above it need room.
  constexpr float kRoomForBursts = 1.25F;
  const auto mean = static_cast<float>(run.mean_cores.value_or(0));
  const bool one_thread = mean <= 1.05F;
  const auto profile =
      run.cpu_profile.empty() ? std::vector{one_thread ? mean : mean * kRoomForBursts, 1.0F} : run.cpu_profile;
  const int64_t needed = cpus_needed(profile);
  if (!run.given_cpus) return needed;
  const int64_t given = round_up(std::min(*run.given_cpus, 1e6));
  if (!run.shows_load() && run.cpus_allotted) return std::max(needed, given);
  const bool overran = run.cpu_profile.empty() ? mean > 1.05 * static_cast<double>(given)
                                               : slowdown_on(profile, static_cast<double>(given)) > 0.05;
  return overran ? needed : std::min(needed, given);
}

void size_cpus(const Runs& all, Advice& advice) {
  const auto runs = latest(all, [](const PastRun& run) { return run.mean_cores.has_value(); });
  if (runs.empty()) return;
  int64_t cpus = 1;
  for (const auto* run : runs) cpus = std::max(cpus, cpus_for(*run));
  advice.cpus = cpus;
  const auto& last = *runs.back();
  if (!last.shows_load()) return;
  if (last.cpu_profile.empty()) {
    advice.notes.emplace_back("Only each run's mean CPU use is known, so the change in run time is not.");
    return;
  }
  advice.run_time_change = slowdown_on(last.cpu_profile, static_cast<double>(cpus));
  if (last.given_cpus > 1 && last.mean_cores > 0.9 * last.given_cpus.value_or(0))
    advice.notes.emplace_back("The job kept all its CPUs busy, so more may make it faster.");
}

void size_gpus(const Runs& all, Advice& advice) {
  for (const auto* run : latest(all, [](const PastRun& any) { return any.gpus.has_value(); }))
    advice.gpus = std::max(advice.gpus, run->gpus.value_or(0));
  const auto* fullest = std::ranges::max(all, {}, &PastRun::gpu_peak_bytes);
  if (advice.gpus == 0 || !fullest->gpu_peak_bytes) return;
  const double peak = *fullest->gpu_peak_bytes;
  advice.gpu_memory_is_upper_bound = fullest->gpu_preallocated;
  advice.gpu_memory_bytes = round_up_size(fullest->gpu_preallocated ? peak : (1.1 * peak) + (256 * kMiB));
  // The card that the job got through on is enough, and the next size up costs far more than a margin is worth.
  if (fullest->fate == Fate::succeeded && fullest->gpu_total_bytes >= peak)
    advice.gpu_memory_bytes = std::min(*advice.gpu_memory_bytes, round_to_whole(fullest->gpu_total_bytes.value_or(0)));
  if (fullest->gpu_preallocated)
    advice.notes.emplace_back("GPU memory looks preallocated, so its figure is an upper bound.");
}

}  // namespace

Advice size_next_run(std::span<const PastRun> runs) {
  Runs usable;
  for (const auto& run : runs.last(std::min(runs.size(), kRunsForSizing))) {
    if (run.fate != Fate::started && run.fate != Fate::unmeasured) usable.push_back(&run);
  }
  Advice advice{.runs = std::ssize(usable)};
  if (usable.empty()) return advice;
  size_memory(usable, advice);
  size_cpus(usable, advice);
  size_gpus(usable, advice);
  return advice;
}

}  // namespace runmeter
