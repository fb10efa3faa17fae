#include "analysis/findings.h"

#include <cmath>
#include <csignal>

#include <gmock/gmock.h>

#include "analysis/past.h"
#include "os/file.h"
#include "support/scripted_job.h"
#include "unit/property.h"

namespace runmeter {
namespace {

using enum Metric;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr double kGibibyte = kGiB;

Curve between(double from, double to, double inside, double outside) {
  return [=](double t) { return t >= from && t < to ? inside : outside; };
}
Curve every(double period, double length, double inside, double outside) {
  return [=](double t) { return std::fmod(t, period) >= period - length ? inside : outside; };
}
Curve ramp(double from_gib, double gib_an_hour) {
  return [=](double t) { return (from_gib + (gib_an_hour * t / 3600)) * kGibibyte; };
}
double evidence(const Finding& finding, std::string_view key) {
  const auto found = std::ranges::find(finding.evidence, key, &Evidence::key);
  return found == finding.evidence.end() ? NAN : found->value;
}

TEST(QuietJobs, AHealthyOne) {
  EXPECT_THAT(ScriptedJob().findings(), IsEmpty());
  EXPECT_THAT(ScriptedJob().add_gpu(0.8).add_gpu(0.7).set(cpu_total, 1.0).findings(), IsEmpty());
}

TEST(QuietJobs, AFewSecondsOfAnything) {
  ScriptedJob job(20);
  job.add_gpu(0.0).add_gpu(0.95).set(cpu_total, 0.01).set(memory_used, 31.9 * kGibibyte);
  EXPECT_THAT(job.findings(), IsEmpty());
}

TEST(QuietJobs, AWarmUpAtAnyMomentOfIt) {
  for (const double seconds : {30, 100, 290, 400, 700, 1200, 3600}) {
    ScriptedJob job(seconds);
    job.add_gpu(between(0, 280, 0, 0.85)).set(cpu_total, between(0, 280, 8, 5));
    job.set(memory_used, [](double t) { return std::min(t / 280, 1.0) * 20 * kGibibyte; });
    job.running = seconds < 1200;
    EXPECT_THAT(job.findings(), IsEmpty()) << seconds;
  }
}

TEST(QuietJobs, AShortJobThatIsMostlyWarmUp) {
  EXPECT_THAT(ScriptedJob(400).add_gpu(between(0, 240, 0, 0.85)).set(cpu_total, between(0, 240, 1, 5)).findings(),
              IsEmpty());
  EXPECT_THAT(ScriptedJob(400).set(cpu_total, between(0, 240, 1, 7)).findings(), IsEmpty());
}

TEST(QuietJobs, ALightGpuLoadIsNoStall) {
  ScriptedJob job;
  job.add_gpu(0.99).set(device_power_limit, 700.0, "0").set(device_power, 250.0, "0").set(network_sent, 0.0);
  EXPECT_THAT(job.findings(), ElementsAre("gpu-saturated:info"));
  EXPECT_THAT(job.set(device_power, 130.0, "0").findings(), ElementsAre("gpu-stalled:critical"));
}

TEST(QuietJobs, Checkpoints) {
  ScriptedJob job(6 * 3600);
  job.add_gpu(every(600, 45, 0, 0.9))
      .set(cpu_total, every(600, 45, 1, 6))
      .set(pressure_io_full, every(600, 45, 0.8, 0));
  job.set(disk_write, every(600, 45, kGibibyte, 0)).set(memory_used, every(600, 45, 25 * kGibibyte, 10 * kGibibyte));
  job.set(workdir_space_free, every(600, 45, 60 * kGibibyte, 100 * kGibibyte));
  EXPECT_THAT(job.findings(), IsEmpty());
}

TEST(QuietJobs, MemoryThatStepsSawsOrLevelsOff) {
  const std::vector<Curve> shapes = {between(1800, 1e9, 20 * kGibibyte, 5 * kGibibyte),
                                     [](double t) { return (4 + (std::fmod(t, 500) / 50)) * kGibibyte; },
                                     [](double t) { return (4 + (std::min(t, 2000.0) / 200)) * kGibibyte; },
                                     [](double t) { return 20 * (1 - std::exp(-t / 600)) * kGibibyte; },
                                     [](double t) { return (4 + (std::fmod(t, 1200.1) / 120)) * kGibibyte; },
                                     ramp(10, 0.1)};
  for (const auto& shape : shapes)
    EXPECT_THAT(ScriptedJob().set(memory_used, shape).findings(), IsEmpty()) << &shape - shapes.data();
}

TEST(QuietJobs, WhatWasNotMeasuredIsNotIdle) {
  EXPECT_THAT(ScriptedJob().add_gpu(NAN, NAN).findings(), IsEmpty());
  EXPECT_THAT(ScriptedJob().add_gpu(between(100, 1e9, NAN, 0)).findings(), IsEmpty());
  EXPECT_THAT(ScriptedJob().set(cpu_total, NAN).findings(), IsEmpty());
}

TEST(QuietJobs, NoiseAroundAHealthyLevel) {
  expect_property([] {
    ScriptedJob job(*rc::gen::inRange(1, 3000) * 10.0);
    job.interval_s = std::max(1.0, job.seconds / *rc::gen::inRange(5, 400));
    const int seed = *rc::gen::inRange(1, 1000);
    const auto noisy = [=](double level) {
      return [=](double t) { return level * (1 + (0.15 * std::sin((t * t) + seed))); };
    };
    job.add_gpu(noisy(0.7), noisy(20 * kGibibyte)).set(cpu_total, noisy(5)).set(memory_used, noisy(12 * kGibibyte));
    RC_ASSERT(job.findings().empty());
  });
}

TEST(GpuFindings, Unused) {
  ScriptedJob job;
  job.add_gpu(0.8).add_gpu(0.0, kGibibyte);
  EXPECT_THAT(job.findings(), ElementsAre("gpu-unused:warning", "gpu-imbalance:info"));
  const auto found = job.finding("gpu-unused");
  EXPECT_EQ(found.message, "GPU 1 was never used in 1h 00m, though the job held 1.00 GiB there.");
  EXPECT_THAT(found.action, HasSubstr("Request 1 GPU"));
  EXPECT_THAT(found.devices, ElementsAre("1"));
  EXPECT_EQ(evidence(found, "idle_gpu_hours"), 1);
  EXPECT_EQ(job.verdict().advice->gpus, 1);
}

TEST(GpuFindings, StartingAContextIsNotUseButABriefKernelIs) {
  EXPECT_THAT(ScriptedJob().add_gpu(between(5, 7, 0.2, 0)).findings(), ElementsAre("gpu-unused:warning"));
  ScriptedJob job;
  job.add_gpu(between(3000, 3020, 1, 0));
  EXPECT_THAT(job.findings(), ElementsAre("gpu-low:warning"));
  EXPECT_EQ(job.verdict().advice->gpus, 1);
}

TEST(GpuFindings, AGpuThatDidAnyWorkStaysInTheRequest) {
  EXPECT_EQ(ScriptedJob().add_gpu(0.8).add_gpu(0.01).verdict().advice->gpus, 2);
  EXPECT_EQ(ScriptedJob(10'800).add_gpu(between(0, 20, 0.95, 0)).verdict().advice->gpus, 1);
}

TEST(GpuFindings, IdleForHours) {
  ScriptedJob job(36'000);
  EXPECT_THAT(job.add_gpu(between(0, 14'400, 0.95, 0)).findings(), ElementsAre("gpu-idle:warning"));
  EXPECT_NEAR(job.finding("gpu-idle").from_s, 14'400, 600);
}

TEST(GpuFindings, LowSaturatedAndUneven) {
  EXPECT_THAT(ScriptedJob().add_gpu(0.09).findings(), ElementsAre("gpu-low:warning"));
  EXPECT_THAT(ScriptedJob().add_gpu(0.11).findings(), IsEmpty());
  EXPECT_THAT(ScriptedJob().add_gpu(0.91).findings(), ElementsAre("gpu-saturated:info"));
  EXPECT_THAT(ScriptedJob().add_gpu(0.8).add_gpu(0.54).findings(), ElementsAre("gpu-imbalance:warning"));
  EXPECT_THAT(ScriptedJob().add_gpu(0.8).add_gpu(0.56).findings(), IsEmpty());
}

TEST(GpuFindings, Memory) {
  EXPECT_THAT(ScriptedJob().add_gpu(0.8, 3 * kGibibyte).findings(), ElementsAre("gpu-memory-low:info"));
  EXPECT_THAT(ScriptedJob().add_gpu(0.8, every(600, 100, 39 * kGibibyte, 30 * kGibibyte)).findings(),
              ElementsAre("gpu-memory-full:warning"));
  const auto growing = ScriptedJob().add_gpu(0.8, ramp(10, 10)).finding("gpu-memory-growing");
  EXPECT_NEAR(evidence(growing, "time_to_limit_s"), 7200, 60);
}

TEST(GpuFindings, PreallocationIsInformationAndAnUpperBound) {
  ScriptedJob job;
  job.add_gpu(0.8, between(20, 3595, 39 * kGibibyte, 0));
  EXPECT_THAT(job.findings(), ElementsAre("gpu-memory-preallocated:info"));
  const auto advice = job.verdict().advice.value();
  EXPECT_TRUE(advice.gpu_memory_is_upper_bound);
  EXPECT_EQ(advice.gpu_memory_bytes, 39 * kGiB);
}

TEST(GpuFindings, LowOccupancyUnlessTheTensorCoresWork) {
  ScriptedJob job;
  job.add_gpu(0.88).set(device_sm_occupancy, 0.12, "0");
  EXPECT_THAT(job.findings(), ElementsAre("gpu-low-occupancy:warning"));
  EXPECT_THAT(job.set(device_tensor_active, 0.5, "0").findings(), IsEmpty());
}

TEST(GpuFindings, HeatIsAFaultAndAPowerCapAtFullLoadIsNot) {
  EXPECT_THAT(ScriptedJob().add_gpu(0.88).set(device_power_capped, 0.85, "0").findings(), IsEmpty());
  EXPECT_THAT(ScriptedJob().add_gpu(every(20, 10, 1, 0)).set(device_power_capped, every(20, 10, 1, 0), "0").findings(),
              IsEmpty());
  EXPECT_THAT(ScriptedJob().add_gpu(0.4).set(device_power_capped, 0.9, "0").findings(),
              ElementsAre("gpu-throttled:warning"));
  const auto hot = between(1800, 2700, 1, 0);
  const auto found = ScriptedJob()
                         .add_gpu(0.88)
                         .set(device_thermal, hot, "0")
                         .set(device_throttled, hot, "0")
                         .finding("gpu-throttled");
  EXPECT_THAT(found.message, HasSubstr("25% of the time by heat"));
  EXPECT_NEAR(found.from_s, 1800, 60);
  EXPECT_NEAR(found.to_s, 2700, 60);
}

TEST(GpuFindings, AnXidCountsInAJobOfAnyLength) {
  ScriptedJob job(5);
  job.add_gpu(0.8).run.events = {{Event::Type::xid, 2 * kSecond, 31, "0"}};
  EXPECT_THAT(job.findings(), ElementsAre("gpu-xid:warning"));
  job.run.events.push_back({Event::Type::xid, 4 * kSecond, 79, "0"});
  EXPECT_THAT(job.findings(), ElementsAre("gpu-xid:critical"));
  EXPECT_THAT(job.finding("gpu-xid").message, HasSubstr("XID 79"));
}

TEST(GpuFindings, StarvedByTheCpusOrTheDisk) {
  EXPECT_THAT(ScriptedJob().add_gpu(0.25).set(cpu_total, 7.8).findings(), ElementsAre("gpu-starved-by-cpu:warning"));
  EXPECT_THAT(ScriptedJob().add_gpu(0.2).set(cpu_total, 1.0).findings(), ElementsAre("gpu-starved-by-cpu:warning"));
  EXPECT_THAT(ScriptedJob().add_gpu(0.85).set(cpu_total, 7.8).findings(), IsEmpty());
  EXPECT_THAT(ScriptedJob().add_gpu(0.25).set(pressure_io_full, 0.5).set(disk_read, 1e8).findings(),
              ElementsAre("gpu-starved-by-disk:warning", "io-stalled:warning"));
}

TEST(GpuFindings, AStallIsSeenWithinMinutesOfAWeek) {
  constexpr double kWeek = 7 * 86400;
  ScriptedJob job(kWeek);
  job.interval_s = 20;
  job.running = true;
  job.add_gpu(1.0).set(device_power_limit, 400.0, "0").set(device_power, between(kWeek - 900, 1e9, 85, 350), "0");
  const auto found = job.finding("gpu-stalled");
  EXPECT_EQ(found.severity, Severity::critical);
  EXPECT_NEAR(found.from_s, kWeek - 900, 70);
  EXPECT_FALSE(job.verdict().has("gpu-saturated"));
  EXPECT_THAT(job.set(device_nvlink_sent, 1e9, "0").findings(), ElementsAre("gpu-saturated:info"));
}

TEST(NetworkFindings, SeveralNodesAndIdleInfiniBand) {
  ScriptedJob job;
  job.run.identity.layout.nodes = 4;
  EXPECT_THAT(job.findings(), IsEmpty());
  EXPECT_THAT(job.set(rdma_sent, 500.0).set(rdma_received, 500.0).findings(),
              ElementsAre("interconnect-unused:warning"));
  job.run.identity.layout.nodes = 1;
  EXPECT_THAT(job.findings(), IsEmpty());
  job.run.identity.layout.nodes = 4;
  EXPECT_THAT(job.set(rdma_sent, 1e9).findings(), IsEmpty());
}

TEST(CpuFindings, UnusedOnlyWhereFewerWouldDo) {
  EXPECT_EQ(ScriptedJob().set(cpu_total, 1.6).finding("cpu-unused").action, "Request 2 CPUs.");
  EXPECT_THAT(ScriptedJob().set(cpu_total, every(20, 4, 8, 0.2)).findings(), IsEmpty());
}

TEST(CpuFindings, OnASharedServerIdleCpusAreWasteOnlyIfTheyWereTheJobs) {
  ScriptedJob job;
  job.set(cpu_total, 1.6).set(host_cpu_busy, 6.0);
  EXPECT_THAT(job.findings(), ElementsAre("cpu-unused:info"));
  job.run.identity.request.cpus = 8;
  EXPECT_THAT(job.findings(), ElementsAre("cpu-unused:warning"));
}

TEST(CpuFindings, ASingleThreadedStretch) {
  const auto found = ScriptedJob().set(cpu_total, between(1200, 2400, 1, 7)).finding("cpu-single-threaded");
  EXPECT_NEAR(found.from_s, 1200, 60);
  EXPECT_NEAR(found.to_s, 2400, 60);
  EXPECT_THAT(ScriptedJob().set(cpu_total, between(1200, 1500, 1, 7)).findings(), IsEmpty());
  EXPECT_THAT(ScriptedJob().set(cpu_total, every(8, 1, 8, 0)).findings(), IsEmpty());
}

TEST(CpuFindings, Throttled) {
  ScriptedJob job;
  job.set(cgroup_periods, 10.0).set(cgroup_throttled_periods, 6.0).set(cgroup_throttled, 0.9);
  EXPECT_THAT(job.findings(), ElementsAre("cpu-throttled:warning"));
  EXPECT_THAT(job.set(cgroup_throttled_periods, 1.0).findings(), IsEmpty());
}

TEST(MemoryFindings, NearItsLimitOrFarBelow) {
  ScriptedJob job;
  job.run.identity.request.memory_bytes = 21 * kGiB / 2;
  EXPECT_THAT(job.findings(), ElementsAre("memory-near-limit:warning"));
  job.run.identity.request.memory_bytes = 30 * kGiB;
  EXPECT_THAT(job.set(memory_used, 2 * kGibibyte).findings(), ElementsAre("memory-unused:info"));
}

TEST(MemoryFindings, GrowthSaysWhenItReachesTheLimit) {
  ScriptedJob job;
  const auto found = job.set(memory_used, ramp(8, 8)).finding("memory-growing");
  EXPECT_NEAR(evidence(found, "time_to_limit_s"), 7200, 60);
  EXPECT_NEAR(evidence(found, "growth_bytes_per_hour"), 8 * kGibibyte, 0.1 * kGibibyte);
  job.running = true;
  EXPECT_THAT(job.set(memory_used, ramp(8, 16)).findings(), ElementsAre("memory-growing:critical"));
  job.set(memory_used, [](double t) { return (8 + (std::max(0.0, t - 1900) / 400)) * kGibibyte; });
  EXPECT_NEAR(job.finding("memory-growing").from_s, 1900, 100);
}

TEST(MemoryFindings, GrowthNearTheLimitOrBeforeAClosingStep) {
  EXPECT_THAT(ScriptedJob().set(memory_used, ramp(25, 4)).findings(), ElementsAre("memory-growing:warning"));
  const auto found = ScriptedJob()
                         .set(memory_used, [](double t) { return t < 3300 ? ramp(4, 20)(t) : 2 * kGibibyte; })
                         .finding("memory-growing");
  EXPECT_NEAR(found.to_s, 3300, 60);
}

TEST(MemoryFindings, KilledAtAnyLengthButNotBySigkillAlone) {
  ScriptedJob job(3);
  job.run.machine.limits.memory_bytes = 12 * kGiB;
  job.run.ending = {.signal = SIGKILL};
  EXPECT_THAT(job.findings(), IsEmpty());
  EXPECT_THAT(job.set(cgroup_oom_kills, between(2, 3, 1, 0)).findings(), ElementsAre("oom-killed:critical"));
  EXPECT_THAT(job.finding("oom-killed").action, HasSubstr("24 GiB"));
}

TEST(DiskFindings, StallsAreTheJobsOnlyIfTheTrafficIs) {
  ScriptedJob job;
  job.set(cpu_total, 3.0).set(pressure_io_full, 0.4).set(disk_read, 1e8).set(host_disk_read, 1.1e8);
  EXPECT_THAT(job.findings(), ElementsAre("io-stalled:warning"));
  EXPECT_THAT(job.set(disk_read, 1e5).findings(), IsEmpty());
}

TEST(DiskFindings, FillingUp) {
  EXPECT_NEAR(evidence(ScriptedJob().set(workdir_space_free, ramp(90, -60)).finding("disk-filling"), "time_to_limit_s"),
              1800, 60);
  EXPECT_THAT(ScriptedJob().set(workdir_space_free, ramp(900, -60)).findings(), IsEmpty());
  EXPECT_THAT(ScriptedJob().set(workdir_space_free, kGibibyte).set(workdir_space_used, 99 * kGibibyte).findings(),
              IsEmpty());
}

TEST(HistoryFindings, OnlyOutsideWhatTheJobsRunsDifferBy) {
  const auto after = [](const std::vector<double>& durations, double peak_gib) {
    ScriptedJob job;
    for (const double duration : durations)
      job.past.push_back({.fate = Fate::succeeded, .duration_s = duration, .peak_bytes = peak_gib * kGibibyte});
    return job.findings();
  };
  EXPECT_THAT(after({2000, 2100, 1900}, 10), ElementsAre("slower-than-usual:warning"));
  EXPECT_THAT(after({3500, 3600, 3700}, 6), ElementsAre("larger-than-usual:warning"));
  EXPECT_THAT(after({2000, 3500, 1900}, 10), IsEmpty());
  EXPECT_THAT(after({2000, 2000, 2000, 3600}, 10), ElementsAre("slower-than-usual:warning"));
  EXPECT_THAT(after({2000, 2000}, 6), IsEmpty());
}

TEST(Findings, ThresholdsAreSettableAndRulesCanBeIgnored) {
  ScriptedJob job(20);
  job.add_gpu(0.3);
  ASSERT_TRUE(set_threshold(job.thresholds, "shortest_job", "10s") && set_threshold(job.thresholds, "gpu_low", "35%"));
  EXPECT_THAT(job.findings(), ElementsAre("gpu-low:warning"));
  job.thresholds.ignored = {"gpu-low"};
  EXPECT_THAT(job.findings(), IsEmpty());
}

TEST(Findings, EveryRuleIsDocumented) {
  const auto page = read_file(RUNMETER_SOURCE "/docs/findings.md").value();
  for (const auto& id : rule_ids()) EXPECT_THAT(page, HasSubstr("| `" + id + "` |"));
}

TEST(Sharing, ByBothRatioAndMargin) {
  const auto shared = [](double job_cores, double host_cores, double host_gib) {
    return ScriptedJob(100)
        .set(cpu_total, job_cores)
        .set(host_cpu_busy, host_cores)
        .set(host_memory_used, host_gib * kGibibyte)
        .report()
        .sharing->resources;
  };
  EXPECT_THAT(shared(0.1, 0.4, 11), IsEmpty());
  EXPECT_THAT(shared(7, 7.9, 12), IsEmpty());
  EXPECT_THAT(shared(2, 4, 20), ElementsAre("cpu", "memory"));
  ScriptedJob job(100);
  job.set(host_cpu_busy, 6.0)
      .add_gpu(0.5)
      .set(gpu_usage, 0.5)
      .add_gpu(NAN, NAN)
      .set(device_utilization, 0.5, "0")
      .set(device_utilization, 0.9, "1");
  job.run.gpus[1].holding = Holding::none;
  EXPECT_THAT(job.report().sharing->resources, ElementsAre("gpu"));
  EXPECT_FALSE(ScriptedJob(100).report().sharing);
}

}  // namespace

}  // namespace runmeter
