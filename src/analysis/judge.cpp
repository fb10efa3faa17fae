#include "analysis/judge.h"

#include "analysis/cost.h"
#include "analysis/findings.h"
#include "analysis/past.h"
#include "analysis/runner_label.h"
#include "analysis/sizing.h"

namespace runmeter {
namespace {

Result<Advice> advise(const Report& report, std::span<const PastRun> past) {
  if (report.work_elsewhere) return fail(*report.work_elsewhere);
  const auto recent = past.last(std::min(past.size(), kRunsForSizing - 1));
  std::vector<PastRun> runs(recent.begin(), recent.end());
  runs.push_back(to_past_run(report));
  auto advice = size_next_run(runs);
  if (!advice.cpus && !advice.memory_bytes && advice.gpus == 0) return fail("neither CPU nor memory use was recorded");
  advice.name = report.identity.name;
  advice.project = report.identity.project;
  // The layout comes from variables and files that anyone can write.
  const auto sane = [](int64_t count, int64_t least) { return std::clamp<int64_t>(count, least, 1'000'000); };
  const auto& layout = report.identity.layout;
  advice.layout = {sane(layout.nodes, 1), sane(layout.tasks, 1), std::min<int64_t>(sane(layout.siblings, 0), 4096)};
  if (report.gpu) advice.gpu_vendor = report.gpu->devices.front().device.vendor;
  advice.runs_on = advise_runner_label(report, advice);
  return advice;
}

}  // namespace

Verdict judge(const Report& report, const Circumstances& circumstances) {
  Verdict verdict{.history = compare_with(circumstances.past)};
  if (auto advice = advise(report, circumstances.past)) {
    verdict.advice = std::move(*advice);
  } else {
    verdict.why_no_advice = advice.error().message;
  }
  apply_rules(report, circumstances.thresholds, verdict);
  if (circumstances.catalogue == nullptr) return verdict;

  if (auto cost = cost_of(report, *circumstances.catalogue)) {
    verdict.cost = std::move(*cost);
  } else {
    verdict.why_no_cost = cost.error().message;
  }
  if (!verdict.advice) return verdict;
  auto typical = to_past_run(report);
  if (typical.fate != Fate::succeeded && !verdict.history.runs.empty()) typical = verdict.history.runs.back();
  propose_servers(report, typical, verdict.cost, *circumstances.catalogue, circumstances.market, *verdict.advice);
  return verdict;
}

}  // namespace runmeter
