#include <cmath>
#include <csignal>

#include <gmock/gmock.h>

#include "analysis/gate.h"
#include "analysis/past.h"
#include "analysis/sizing.h"
#include "render/snippets.h"
#include "render/verdict_summary.h"
#include "support/scripted_job.h"
#include "support/sizing_replay.h"
#include "unit/captures.h"
#include "unit/property.h"

namespace runmeter {
namespace {

using enum Metric;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

PastRun ran(double peak_mib, Fate fate = Fate::succeeded, std::optional<double> given_mib = {}) {
  return {.fate = fate,
          .peak_bytes = peak_mib * kMiB,
          .given_bytes = given_mib ? std::optional(*given_mib * kMiB) : std::nullopt};
}

int64_t mebibytes_after(const std::vector<PastRun>& runs) { return size_next_run(runs).memory_bytes.value() / kMiB; }

TEST(MemoryAdvice, TheMarginShrinksAsRunsAgree) {
  EXPECT_EQ(mebibytes_after({ran(8192)}), 12288);
  EXPECT_EQ(mebibytes_after(std::vector(5, ran(8192))), 10240);
  EXPECT_EQ(mebibytes_after(std::vector(50, ran(8192))), 9216);
  EXPECT_EQ(mebibytes_after({ran(8192), ran(2048)}), 20480);
}

TEST(MemoryAdvice, ABriefPeakCounts) {
  ScriptedJob job(36000);
  job.set(memory_used, [](double t) { return t < 2 ? 1024.0 * kMiB : 400.0 * kMiB; });
  EXPECT_GT(job.verdict().advice->memory_bytes, kGiB * 11 / 10);
}

TEST(MemoryAdvice, KilledRunsAreLowerBounds) {
  const auto advice = size_next_run(std::vector(3, ran(40, Fate::out_of_memory, 4096)));
  EXPECT_EQ(advice.memory_bytes, 8 * kGiB);
  EXPECT_TRUE(advice.memory_is_lower_bound);
  EXPECT_EQ(advice.runs, 3);
  EXPECT_EQ(mebibytes_after({ran(100), ran(40, Fate::cut_off, 16384)}), 16384);
  EXPECT_EQ(mebibytes_after({ran(100), ran(40, Fate::killed, 16384)}), 24576);
  EXPECT_EQ(mebibytes_after({ran(40, Fate::failed, 16384)}), 16384);
  EXPECT_LT(mebibytes_after({ran(100), ran(40, Fate::failed, 16384)}), 1024);
  EXPECT_LT(mebibytes_after({ran(40, Fate::cut_off, 16384), ran(100)}), 1024);
}

TEST(MemoryAdvice, CoversEveryRunAndNeverShrinksForAKilledOne) {
  expect_property([] {
    std::vector<PastRun> runs;
    for (const int peak :
         *rc::gen::container<std::vector<int>>(*rc::gen::inRange<size_t>(1, 40), rc::gen::inRange(1, 500'000)))
      runs.push_back(ran(peak));
    const int64_t before = mebibytes_after(runs);
    for (const auto& run : runs)
      RC_ASSERT(*run.peak_bytes < Thresholds{}.memory_near_limit * static_cast<double>(before * kMiB));
    const int limit = *rc::gen::inRange(1, 500'000);
    runs.push_back(ran(1, Fate::out_of_memory, limit));
    RC_ASSERT(mebibytes_after(runs) >= std::max<int64_t>(before, int64_t{2} * limit));
  });
}

TEST_F(CaptureTest, SizingMeetsItsTargetsOnRealTaskHistories) {
  const auto large = read_data("traces/task-history-large.csv");
  const auto baseline = replay(large, size_by_baseline).at("");
  EXPECT_NEAR(baseline.oom_rate(), 0.0340, 0.0001);
  EXPECT_NEAR(baseline.wasted_gib_hours, 5832, 1);
  const auto ours = replay(large, size_by_advice).at("");
  EXPECT_LE(ours.oom_rate(), baseline.oom_rate() / 3);
  EXPECT_LE(ours.wasted_gib_hours, 0.9 * baseline.wasted_gib_hours);
  EXPECT_LT(replay(read_data("traces/task-history.csv"), size_by_advice).at("").oom_rate(), 0.001);
}

TEST(CpuAdvice, ComesFromTheCurveAndNotTheMean) {
  const auto advise = [](const Curve& cores) {
    return ScriptedJob(1000).set(cpu_total, cores).verdict().advice.value();
  };
  EXPECT_EQ(advise(2.0).cpus, 2);
  EXPECT_EQ(advise([](double t) { return std::fmod(t, 4) < 1 ? 8.0 : 0.0; }).cpus, 8);
  const auto brief_burst = advise([](double t) { return t < 10 ? 8.0 : 2.0; });
  EXPECT_EQ(brief_burst.cpus, 2);
  EXPECT_NEAR(brief_burst.run_time_change.value(), 0.03, 1e-4);
}

TEST(CpuAdvice, ASaturatedJobKeepsWhatItHad) {
  for (const int64_t cpus : {1, 5, 7, 20, 64}) {
    ScriptedJob job(100);
    job.run.machine.hardware.vcpus = cpus;
    EXPECT_EQ(job.set(cpu_total, 0.995 * static_cast<double>(cpus)).verdict().advice->cpus, cpus);
  }
}

TEST(Advice, IsWithheldWhereTheWorkRanElsewhere) {
  ScriptedJob job;
  job.set(cpu_total, 0.01).set(host_cpu_busy, 6.0).run.programs = {{.name = "docker"}};
  const auto verdict = job.verdict();
  EXPECT_FALSE(verdict.advice);
  EXPECT_THAT(describe_advice(verdict), HasSubstr("docker hands work to a daemon"));
  EXPECT_TRUE(verdict.findings.empty());
  EXPECT_EQ(size_next_run(std::vector{to_past_run(job.report())}).runs, 0);
}

TEST(Advice, AsEachSchedulerTakesIt) {
  const auto written = [](const Advice& advice) {
    std::vector<std::string> lines;
    for (const auto& snippet : snippet_formats_for(advice)) lines.push_back(snippet.write(advice));
    return lines;
  };
  EXPECT_THAT(written({.name = "A:B", .cpus = 4, .memory_bytes = 12 * kGiB, .gpus = 1}),
              ElementsAre("#SBATCH --cpus-per-task=4 --mem=12G --gres=gpu:1",
                          "resources: {requests: {cpu: 4, memory: 12Gi}, limits: {memory: 12Gi, nvidia.com/gpu: 1}}",
                          "@resources(cpu=4, memory=12288, gpu=1)",
                          "process { withName: 'A:B' { cpus = 4; memory = '12 GB'; accelerator = 1 } }"));
  EXPECT_EQ(written({.layout = {.nodes = 2, .tasks = 4}, .cpus = 8, .memory_bytes = 1280 * kMiB})[0],
            "#SBATCH --nodes=2 --ntasks-per-node=4 --cpus-per-task=2 --mem=1280M");
  EXPECT_EQ(written({.layout = {.siblings = 3}, .cpus = 2, .memory_bytes = kGiB})[0],
            "#SBATCH --ntasks-per-node=4 --cpus-per-task=2 --mem=4G");
  EXPECT_EQ(written({.name = "a.b'\\\n", .cpus = 1})[3], R"(process { withName: 'a\\.b\'\\\\�' { cpus = 1 } })");
}

ScriptedJob on(const std::string& instance_type) {
  ScriptedJob job;
  job.run.machine.cloud = {.vendor = "aws", .region = "us-east-1", .instance_type = instance_type};
  return job;
}

std::vector<std::string> proposed(const ScriptedJob& job) {
  const auto advice = job.verdict().advice.value();
  std::vector<std::string> types;
  types.reserve(advice.servers.size());
  for (const auto& proposal : advice.servers) types.push_back(proposal.offer.instance_type);
  return types;
}

TEST(Cost, OfTheRunAndOfTheCheapestServersThatFit) {
  auto job = on("m7i.2xlarge");
  const auto verdict = job.set(cpu_total, 1.9).set(memory_used, 3.0 * kGiB).verdict();
  EXPECT_DOUBLE_EQ(verdict.cost->usd.value(), 0.4032);
  EXPECT_THAT(proposed(job), ElementsAre("m6a.large", "m5.large", "m7i.large"));
  EXPECT_NEAR(verdict.advice->servers[0].saving_usd.value(), 0.4032 - 0.0864, 1e-9);
  EXPECT_EQ(describe_cost(verdict),
            "This run cost $0.403 at $0.403 an hour. m6a.large (aws us-east-1) fits at $0.0864 an hour, 79% cheaper "
            "($0.317), if the job takes as long.");
  EXPECT_THAT(verdict.advice->assumptions, Contains(HasSubstr("2026-08-06")));
}

TEST(Cost, ArchitectureVendorAndBurstableCoresOnlyWhereTheySuit) {
  auto job = on("m7i.2xlarge");
  job.set(cpu_total, 1.0).set(memory_used, 100.0 * kMiB);
  EXPECT_EQ(proposed(job)[0], "c6a.large");
  job.market = {.architecture = "any"};
  EXPECT_EQ(proposed(job)[0], "c7g.large");
  job.market = {.vendor = "hetzner"};
  EXPECT_EQ(proposed(job)[0], "ccx13");
  job.market = {};
  EXPECT_EQ(proposed(job.set(cpu_total, 0.02))[0], "t3.micro");
}

TEST(Cost, ABusyGpuIsNeverTradedForAWeakerOne) {
  auto job = on("p4d.24xlarge");
  job.set(cpu_total, 2.0).set(memory_used, 4.0 * kGiB).add_gpu(0.9, 6.0 * kGiB);
  EXPECT_THAT(proposed(job), ElementsAre("p5.4xlarge", "p4d.24xlarge", "p5.48xlarge"));
  job.set(gpu_utilization, 0.05, "0");
  const auto best = job.verdict().advice->servers.at(0);
  EXPECT_EQ(best.offer.instance_type, "g4dn.xlarge");
  EXPECT_NEAR(best.duration_s.value(), 3600 * (0.95 + (0.05 * 1555 / 320)), 1);
  EXPECT_EQ(proposed(job.set(gpu_memory, 14.5 * kGiB, "0"))[0], "g6.xlarge");
  EXPECT_EQ(proposed(job.set(gpu_utilization, 0.0, "0"))[0], "m6a.large");
}

TEST(Cost, AnOwnPriceIsSharedOutOnASharedServer) {
  ScriptedJob job;
  job.run.machine.cloud.usd_per_hour = 2;
  job.run.identity.request = {.cpus = 2, .memory_bytes = 16 * kGiB};
  EXPECT_EQ(job.set(cpu_total, 2.0).set(host_cpu_busy, 2.1).verdict().cost->usd, 2);
  EXPECT_EQ(job.set(host_cpu_busy, 7.0).verdict().cost->usd, 1);
}

TEST(Cost, ACrashIsNoGroundsForFewerCpusOrWeakerServers) {
  auto job = on("m6a.large");
  job.seconds = 10;
  job.run.identity.request.cpus = 2;
  job.set(cpu_total, 0.01).set(memory_used, 1.0 * kGiB).run.ending = {.exit_code = 1};
  EXPECT_EQ(job.verdict().advice->cpus, 2);
  EXPECT_EQ(proposed(job)[0], "c6a.large");
  EXPECT_FALSE(job.verdict().advice->servers[0].usd_per_run);
  job.past = {{.fate = Fate::succeeded, .duration_s = 36'000, .mean_cores = 1.5, .peak_bytes = kGiB}};
  EXPECT_EQ(job.verdict().advice->servers[0].duration_s, 36'000);
}

TEST(Cost, AServerThatTheAdviceFillsStillFits) {
  auto job = on("m6a.xlarge");
  EXPECT_THAT(describe_cost(job.set(cpu_total, 3.9).set(memory_used, 11.0 * kGiB).verdict()),
              HasSubstr("No cheaper server fits."));
}

TEST(Cost, ALongBurstNeedsWholeCores) {
  auto job = on("m6a.large");
  job.seconds = 36'000;
  EXPECT_EQ(proposed(job.set(cpu_total, [](double t) { return t < 3000 ? 2.0 : 0.0; }).set(memory_used, 1e9))[0],
            "c6a.large");
}

TEST(Cost, UnknownIsNotZero) {
  EXPECT_THAT(ScriptedJob().verdict().why_no_cost, HasSubstr("--hourly-price"));
  const auto verdict = on("z9.huge").verdict();
  EXPECT_FALSE(verdict.cost);
  EXPECT_THAT(verdict.why_no_cost, HasSubstr("prices update"));
  EXPECT_FALSE(verdict.advice->servers.at(0).saving_fraction);
}

TEST(Gate, FindingsAndBudgets) {
  const auto failed = [](const ScriptedJob& job, const Budgets& budgets) {
    auto report = job.report();
    report.verdict = job.verdict();
    std::vector<std::string> names;
    for (const auto& check : check_budgets(report, budgets)) {
      if (check.status == Check::Status::failed) names.push_back(check.name);
    }
    return join(names, " ");
  };
  auto job = on("m7i.2xlarge");
  job.add_gpu(0.05);
  EXPECT_EQ(failed(job, {}), "gpu-low");
  EXPECT_EQ(failed(job, {.fail_on = {"critical", "gpu-unused"}}), "");
  EXPECT_EQ(failed(job, {.duration_us = 3600 * kSecond, .memory_bytes = 10 * kGiB, .usd = 0.41, .regression = 0}), "");
  EXPECT_EQ(failed(job, {.duration_us = 3599 * kSecond, .memory_bytes = 9 * kGiB, .usd = 0.40}),
            "duration memory cost");
  job.past = {{.fate = Fate::succeeded, .duration_s = 2900, .peak_bytes = 9 * kGiB}};
  EXPECT_EQ(failed(job, {.regression = 0.2}), "duration-regression");
  EXPECT_EQ(failed(ScriptedJob(), {.usd = 100}), "cost");
  job.run.ending = {.signal = SIGTERM};
  EXPECT_EQ(failed(job, {.duration_us = kDay}), "duration");
  job.run.ending.reset();
  EXPECT_EQ(failed(job, {.memory_bytes = 100 * kGiB}), "memory");
}

}  // namespace

}  // namespace runmeter
