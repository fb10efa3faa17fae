#include "support/sizing_replay.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "analysis/sizing.h"
#include "base/units.h"
#include "import/cell_reader.h"

namespace runmeter {
namespace {

struct Task {
  double submit_ms;
  double complete_ms;
  double hours;
  double peak_bytes;
};

void score(const Task& task, double request, ReplayScore& total) {
  ++total.runs;
  if (request < task.peak_bytes) ++total.out_of_memory;
  double wasted = 0;
  while (request < task.peak_bytes) {
    wasted += request;
    request *= 2;
  }
  total.wasted_gib_hours += (wasted + request - task.peak_bytes) / kGiB * task.hours;
}

}  // namespace

double size_by_advice(std::span<const PastRun> past) {
  return static_cast<double>(size_next_run(past).memory_bytes.value());
}

double size_by_baseline(std::span<const PastRun> past) {
  const double bytes =
      1.2 * std::ranges::max(past.last(std::min<size_t>(6, past.size())), {}, &PastRun::peak_bytes).peak_bytes.value();
  if (bytes > 2 * kGiB) return static_cast<double>(round_up(bytes / kGiB) * kGiB);
  return static_cast<double>(std::bit_ceil(static_cast<uint64_t>(std::max(128 * kMiB, round_up(bytes)))));
}

std::map<std::string, ReplayScore> replay(std::string_view task_history, SizingRule rule) {
  const auto table = Table::read(task_history, "peak_rss_bytes", "peak_rss_bytes").value();
  CellReader cells(table);
  std::map<std::pair<std::string, std::string>, std::vector<Task>> jobs;
  for (size_t row = 0; row < table.rows(); ++row) {
    cells.move_to(row);
    const auto text = [&](const char* name) { return std::string(cells.text(table.column(name))); };
    const auto number = [&](const char* name) { return cells.number(table.column(name)).value(); };
    jobs[{text("workflow"), text("task")}].push_back(
        {number("submit_ms"), number("complete_ms"), number("runtime_s") / 3600, number("peak_rss_bytes")});
  }
  std::map<std::string, ReplayScore> scores;
  for (auto& [key, tasks] : jobs) {
    std::ranges::stable_sort(tasks, {}, &Task::complete_ms);
    std::vector<PastRun> past;
    past.reserve(tasks.size());
    for (const auto& task : tasks) past.push_back({.fate = Fate::succeeded, .peak_bytes = task.peak_bytes});
    for (const auto& task : tasks) {
      const auto ended = std::ranges::upper_bound(tasks, task.submit_ms, {}, &Task::complete_ms) - tasks.begin();
      if (ended == 0) continue;
      const double request = rule(std::span(past).first(ended));
      score(task, request, scores[""]);
      score(task, request, scores[key.first]);
    }
  }
  return scores;
}

}  // namespace runmeter
