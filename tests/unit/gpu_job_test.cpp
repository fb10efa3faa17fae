#include <gmock/gmock.h>

#include "analysis/analyse.h"
#include "analysis/summarizer.h"
#include "base/scan.h"
#include "collect/gpu_source.h"
#include "unit/fake_machine.h"

namespace runmeter {
namespace {

using Variables = std::map<std::string, std::string>;

GpuClaims claims_of(const Variables& variables) {
  return GpuClaims::from_environment(
      [&](const char* name) { return variables.contains(name) ? std::optional(variables.at(name)) : std::nullopt; });
}

GpuIdentity card(const std::string& id, int index, const std::string& vendor = "nvidia",
                 const std::string& name = "A100") {
  return {.id = id, .name = name, .vendor = vendor, .index = index};
}

std::string held(const Variables& variables, const std::vector<GpuIdentity>& devices, bool host_view = false) {
  return join(allocate_gpus(claims_of(variables), devices, host_view).ids, " ");
}

GpuReading reading_of(int percent, int64_t used, std::vector<GpuProcess> processes = {}) {
  GpuReading reading{.lists_processes = true, .processes = std::move(processes)};
  reading.set(GpuField::utilization, percent, 1e4);
  reading.set(GpuField::memory_used, static_cast<double>(used));
  return reading;
}

TEST(GpuClaims, VisibleDevicesInAllItsForms) {
  const std::vector devices = {
      card("GPU-aa1", 0), card("GPU-ab2", 1), card("GPU-c", 2),
      GpuIdentity{.id = "GPU-c/13", .card_id = "GPU-c", .aliases = {"MIG-77"}, .vendor = "nvidia"}};
  const std::vector<std::pair<std::string, std::string>> cases = {{"", ""},
                                                                  {"-1", ""},
                                                                  {"NoDevFiles", ""},
                                                                  {"1,0", "GPU-ab2 GPU-aa1"},
                                                                  {"0, 1", "GPU-aa1 GPU-ab2"},
                                                                  {"0,-1,1", "GPU-aa1"},
                                                                  {"9", ""},
                                                                  {"GPU-ab", "GPU-ab2"},
                                                                  {"GPU-a", ""},
                                                                  {"MIG-77", "GPU-c/13"},
                                                                  {"MIG-GPU-c/13/0", "GPU-c/13"},
                                                                  {"MIG-GPU-", ""}};
  for (const auto& [list, ids] : cases) EXPECT_EQ(held({{"CUDA_VISIBLE_DEVICES", list}}, devices), ids) << list;
  EXPECT_EQ(held({}, devices), "");
}

TEST(GpuClaims, SchedulersNumberTheHostsCardsAndCudaTheJobs) {
  const std::vector host = {card("a", 0), card("b", 1), card("c", 2), card("d", 3)};
  const std::vector confined = {card("c", 0), card("d", 1)};
  const Variables renumbered = {{"SLURM_JOB_GPUS", "2,3"}, {"CUDA_VISIBLE_DEVICES", "0,1"}};
  EXPECT_EQ(held(renumbered, confined), "c d");
  EXPECT_EQ(held(renumbered, host, true), "c d");
  EXPECT_EQ(held({{"SLURM_JOB_GPUS", "2,3"}, {"CUDA_VISIBLE_DEVICES", "2,3"}}, host), "c d");
  EXPECT_EQ(held({{"SLURM_JOB_GPUS", "0,1,2"}, {"SLURM_STEP_GPUS", "1"}}, host), "b");
  EXPECT_EQ(held({{"NVIDIA_VISIBLE_DEVICES", "2,3"}}, confined), "c d");
  EXPECT_EQ(held({{"NVIDIA_VISIBLE_DEVICES", "all"}}, host), "");
}

TEST(GpuClaims, WithoutDeviceCgroupsCudaNamesTheHostsCardsWithinTheGrant) {
  const std::vector host = {card("a", 0), card("b", 1), card("c", 2), card("d", 3)};
  EXPECT_EQ(held({{"SLURM_JOB_GPUS", "2,3"}, {"CUDA_VISIBLE_DEVICES", "3"}}, host), "d");
}

TEST(GpuClaims, AmdListsNest) {
  const std::vector devices = {card("a", 0, "amd"), card("b", 1, "amd"), card("c", 2, "amd")};
  EXPECT_EQ(held({{"ROCR_VISIBLE_DEVICES", "1,2"}}, devices), "b c");
  EXPECT_EQ(held({{"ROCR_VISIBLE_DEVICES", "1,2"}, {"HIP_VISIBLE_DEVICES", "1"}}, devices), "c");
  EXPECT_EQ(held({{"CUDA_VISIBLE_DEVICES", "0"}}, {card("display", 0, "amd"), card("n", 0)}), "n");
}

TEST(GpuClaims, ANumberAmongMixedModelsIsAGuess) {
  const std::vector mixed = {card("GPU-a", 0, "nvidia", "T4"), card("GPU-b", 1)};
  const auto ambiguous = [&](const Variables& variables) {
    return allocate_gpus(claims_of(variables), mixed, false).ambiguous;
  };
  EXPECT_TRUE(ambiguous({{"CUDA_VISIBLE_DEVICES", "0"}}));
  EXPECT_FALSE(ambiguous({{"CUDA_VISIBLE_DEVICES", "0"}, {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}}));
  EXPECT_FALSE(ambiguous({{"CUDA_VISIBLE_DEVICES", "GPU-a"}}));
}

TEST(GpuAttribution, TheJobGetsItsOwnPartOrTheFiguresSayDeviceWide) {
  const auto share = [](const GpuReading& reading) {
    const auto part = attribute_by_process(reading, [](int64_t pid) { return pid == 10; }, false);
    return std::tuple(part.utilization.value_or(-1) / 10'000, part.memory_bytes.value_or(-1), part.device_wide);
  };
  EXPECT_EQ(share(reading_of(60, 9, {{10, 4}})), std::tuple(60, 4, false));
  EXPECT_EQ(share(reading_of(60, 9, {{10, 4, 600'000}, {20, 5, 0}})), std::tuple(60, 4, false));
  EXPECT_EQ(share(reading_of(60, 9, {{10, 4, 0}, {20, 5, 600'000}})), std::tuple(0, 4, false));
  EXPECT_EQ(share(reading_of(60, 9, {{20, 5}})), std::tuple(0, 0, false));
  EXPECT_EQ(share(reading_of(60, 9, {{10, 4}, {20, 5}})), std::tuple(60, 4, true));
  EXPECT_EQ(share(reading_of(60, 9, {{10, 4, 0, true}, {20, 5, 600'000}})), std::tuple(60, 4, true));
  EXPECT_EQ(share(reading_of(60, 9, {{10, 4, 0}, {20, 5, 0}})), std::tuple(60, 4, true));
  EXPECT_EQ(share(reading_of(0, 400 * kMiB)), std::tuple(0, 0, false));
}

class ScriptedFeed final : public GpuFeed {
 public:
  ScriptedFeed(Kind kind, std::vector<GpuPoll>& waiting) : GpuFeed(kind), waiting_(&waiting) {}
  std::vector<GpuPoll> take(int /*timeout_ms*/) override { return std::exchange(*waiting_, {}); }
  [[nodiscard]] std::optional<pid_t> helper_pid() const override { return std::nullopt; }

 private:
  std::vector<GpuPoll>* waiting_;
};

/// Polls every second and samples every minute, inside a PID namespace.
struct GpuSourceTest : testing::Test, FakeMachine {
  GpuFeed::Kind kind = GpuFeed::Kind::drivers;
  std::vector<GpuPoll> waiting;
  ProcessTree tree{system(), {.ancestor = 10}};

  Report record(const Variables& variables, int64_t seconds,
                const std::function<std::optional<GpuReading>(int64_t)>& read) {
    put({.pid = 10});
    tree.look(false);
    GpuSource source(system(), tree, claims_of(variables), 0, [&] {
      GpuFeeds feeds;
      feeds.push_back(std::make_unique<ScriptedFeed>(kind, waiting));
      return feeds;
    });
    waiting = {{.devices = {{.id = "GPU-a", .vendor = "nvidia", .index = 0, .node = "/dev/nvidia3"}}}};
    Block block;
    for (int64_t second = 0; second <= seconds; ++second) {
      if (const auto reading = read(second))
        waiting.push_back({.monotonic_us = second * kSecond, .readings = {*reading}});
      source.look(second * kSecond);
      if (second % 60 != 0) continue;
      readings.begin(second / 60, second * kSecond);
      source.sample(readings, Moment::between);
      block.append(readings.sample());
    }
    Summarizer summarizer;
    summarizer.add(run, block);
    return analyse(run, summarizer.digest(), true);
  }
};

TEST_F(GpuSourceTest, AMinutesSampleHoldsTrueMeansPeaksAndEnergy) {
  const auto gpu = record({{"CUDA_VISIBLE_DEVICES", "0"}}, 120, [](int64_t second) {
                     auto reading = reading_of(second % 4 == 1 ? 100 : 0, second == 77 ? 8 * kGiB : kGiB);
                     reading.set(GpuField::power, 100'000);
                     reading.set(GpuField::throttle_reasons, second % 2 == 1 ? 0x88 : 0x1);
                     return reading;
                   }).gpu.value();
  EXPECT_NEAR(gpu.utilization.value(), 0.25, 1e-6);
  EXPECT_EQ(gpu.memory.peak, 8 * kGiB);
  EXPECT_NEAR(gpu.energy_joules.value(), 12'000, 1);
  EXPECT_NEAR(gpu.throttled_fraction.value(), 0.5, 1e-6);
  EXPECT_EQ(gpu.throttle_cause, ThrottleCause::power_brake);
}

TEST_F(GpuSourceTest, NothingIsMadeUpForASilence) {
  const auto report = record({{"CUDA_VISIBLE_DEVICES", "0"}}, 120, [](int64_t second) -> std::optional<GpuReading> {
    if (second > 10 && second < 50) return std::nullopt;
    auto reading = reading_of(second == 50 ? 100 : 0, kGiB);
    reading.set(GpuField::power, 100'000);
    return reading;
  });
  EXPECT_EQ(report.gpu.value().utilization, 0);
  EXPECT_NEAR(report.gpu.value().energy_joules.value(), 8000, 1);
  EXPECT_THAT(report.lower_bounds, testing::Contains(testing::Field(&Remark::figure, "gpu.energy_joules")));
  ASSERT_EQ(report.events.size(), 1);
  EXPECT_EQ(report.events[0].type, Event::Type::gpu_gap);
}

TEST_F(GpuSourceTest, ASchedulersLabelThatComesLateAndGoesEarlyStillGivesTheTrueLoad) {
  kind = GpuFeed::Kind::exporter;
  const auto report = record({{"SLURM_JOB_ID", "5"}}, 60, [&](int64_t second) {
    GpuIdentity device = card("GPU-a", 0);
    if (second >= 30 && second < 50) device.batch_jobs = {"5"};
    waiting.push_back({.devices = {device}});
    return reading_of(90, kGiB);
  });
  EXPECT_NEAR(report.gpu.value().utilization.value(), 0.9, 1e-6);
}

TEST_F(GpuSourceTest, InAContainerAnOpenNodeMakesTheDeviceTheJobsByItsMinorNumber) {
  const auto busy = [](int64_t) { return reading_of(70, kGiB, {{70040, kGiB}}); };
  files.link("proc/10/fd/5", "/dev/nvidia3");
  const auto gpu = record({}, 60, busy).gpu.value();
  EXPECT_EQ(gpu.devices.at(0).device.holding, Holding::opened);
  EXPECT_TRUE(gpu.device_wide);
}

}  // namespace
}  // namespace runmeter
