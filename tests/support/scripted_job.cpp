#include "support/scripted_job.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "analysis/analyse.h"
#include "analysis/summarizer.h"
#include "base/format.h"
#include "prices/built_in.h"

namespace runmeter {

ScriptedJob::ScriptedJob(double duration_s) : seconds(duration_s), catalogue(&built_in_catalogue()) {
  run.identity = {.id = "0123456789abcdef",
                  .name = "train",
                  .project = "tests",
                  .started_unix_us = 1'800'000'000 * kSecond,
                  .interval_us = kSecond};
  run.machine.hardware = {.architecture = "x86_64", .vcpus = 8, .memory_bytes = 32 * kGiB};
  run.ending = {.exit_code = 0};
  set(Metric::cpu_total, 6.0);
  set(Metric::memory_used, 10.0 * kGiB);
}

ScriptedJob& ScriptedJob::set(Metric metric, Curve curve, const std::string& device) {
  const auto known = std::ranges::find(run.series, describe(metric, device));
  if (known != run.series.end()) {
    curves[known - run.series.begin()] = std::move(curve);
  } else {
    run.series.push_back(describe(metric, device));
    curves.push_back(std::move(curve));
  }
  return *this;
}

ScriptedJob& ScriptedJob::add_gpu(const Curve& utilization, const Curve& memory) {
  const auto id = format("{}", run.gpus.size());
  run.gpus.push_back({.id = id,
                      .name = "NVIDIA A100-SXM4-40GB",
                      .vendor = "nvidia",
                      .index = std::ssize(run.gpus),
                      .holding = Holding::scheduler});
  return set(Metric::gpu_utilization, utilization, id)
      .set(Metric::gpu_memory, memory, id)
      .set(Metric::device_memory_total, 40.0 * kGiB, id);
}

Block ScriptedJob::samples() const {
  Block block;
  std::vector<double> totals(curves.size());
  for (int64_t number = 0; static_cast<double>(number) * interval_s <= seconds; ++number) {
    const double time = static_cast<double>(number) * interval_s;
    Sample sample{.number = number, .time_us = std::llround(time * kSecond)};
    for (size_t index = 0; index < curves.size(); ++index) {
      const auto& series = run.series[index];
      double level = curves[index](std::max(0.0, time - (interval_s / 2)));
      if (series.unit == "us" || series.unit == "ppm") level *= 1e6;
      if (series.unit == "mW" || series.unit == "millicelsius") level *= 1e3;
      if (number > 0 && !std::isnan(level)) totals[index] += level * interval_s;
      auto& value = sample.values.emplace_back();
      if (!std::isnan(level)) value = std::llround(series.kind == Kind::counter ? totals[index] : level);
    }
    block.append(sample);
  }
  return block;
}

Report ScriptedJob::report() const {
  auto ended = run;
  if (running) ended.ending.reset();
  if (ended.ending) ended.ending->duration_us = std::llround(seconds * kSecond);
  Summarizer summarizer;
  summarizer.add(run, samples());
  return analyse(ended, summarizer.digest(), running);
}

Verdict ScriptedJob::verdict() const { return judge(report(), {thresholds, past, catalogue, market}); }

std::vector<std::string> ScriptedJob::findings() const {
  std::vector<std::string> names;
  for (const auto& found : verdict().findings) names.push_back(format("{}:{}", found.rule, name_of(found.severity)));
  return names;
}

Finding ScriptedJob::finding(std::string_view rule) const {
  for (const auto& found : verdict().findings) {
    if (found.rule == rule) return found;
  }
  throw std::runtime_error(format("no finding {}", rule));
}

}  // namespace runmeter
