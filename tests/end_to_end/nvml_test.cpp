#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "collect/gpu_users.h"
#include "end_to_end/fixture.h"

namespace runmeter {
namespace {

using testing::HasSubstr;

constexpr const char* kCard = "name=T4 total=16000 watts=60 limit=70 temp=50 clock=1500";

class Nvml : public EndToEnd {
 public:
  [[nodiscard]] ChildOptions with_driver(const Words& variables = {}) const {
    return {.environment =
                Words{format("LD_LIBRARY_PATH={}/fake-nvml-{}", kBinaries, age), "FAKE_NVML=" + folder / "gpus"} +
                variables};
  }
  /// A shell command that has the driver say this from now on. $$ is the job.
  static std::string become(const std::string& script) { return format("echo \"{}\" >next; mv next gpus; ", script); }

  [[nodiscard]] Json record_on(const std::string& script, const std::string& job, const Words& variables = {},
                               const Words& flags = {}) {
    folder.write("gpus", script);
    const auto finished = wrap(shell(job), flags, with_driver(variables));
    EXPECT_EQ(finished.code, 0) << finished.err;
    summary = finished.err;
    return show();
  }

  std::string age = "new";
  std::string summary;
};

class NvmlByProcess : public Nvml {
 public:
  void SetUp() override {
    if (!in_host_pid_namespace(Root())) GTEST_SKIP() << "process ids are not trusted in a PID namespace";
  }
};

class NvmlOfAge : public Nvml, public testing::WithParamInterface<std::string> {};

TEST_P(NvmlOfAge, SharesAreMeansAcrossDevicesAndAmountsAreSumsAtAnyInterval) {
  age = GetParam();
  auto gpu =
      record_on(format("uuid=GPU-a {0} util=90 used=4000 reasons=0x4\nuuid=GPU-b {0} util=10 used=2000 reasons=0x1\n"
                       "uuid=GPU-c {0} util=100 used=9000 reasons=0x20",
                       kCard),
                "sleep 1.5", {"CUDA_VISIBLE_DEVICES=1,0"}, {"--interval", "60"})["gpu"];
  EXPECT_EQ(gpu["devices"], 2);
  EXPECT_EQ(gpu["devices_in_use"], 2);
  EXPECT_NEAR(gpu["utilization"], 0.5, 1e-6);
  EXPECT_NEAR(gpu["usage_mean"], 1, 1e-6);
  EXPECT_EQ(gpu["memory_used_bytes"], 6000 * kMiB);
  EXPECT_EQ(gpu["memory_total_bytes"], 32000 * kMiB);
  EXPECT_NEAR(gpu["power_watts"], 120, 3);
  EXPECT_NEAR(gpu["energy_joules"], 120 * 1.4, 50);
  EXPECT_EQ(gpu["temperature_celsius"], 50);
  EXPECT_NEAR(gpu["throttled_fraction"], 0.5, 0.02);
  EXPECT_EQ(gpu["throttle_cause"], "power_cap");
  EXPECT_EQ(gpu["xid_errors"], 0);
  EXPECT_THAT(summary, testing::AllOf(HasSubstr("GPU 1"), HasSubstr("2 of 2 in use"), HasSubstr("device-wide")));
}

TEST_P(NvmlOfAge, APeriodicLoadIsNotMisread) {
  age = GetParam();
  auto gpu = record_on(format("uuid=GPU-a {} util=100 used=4000 duty=1000 buffer", kCard), "sleep 6", {},
                       {"--request", "gpu=1"})["gpu"];
  EXPECT_NEAR(gpu["utilization"], 0.5, age == "new" ? 0.06 : 0.15);
}

TEST_P(NvmlOfAge, XidsCountEachTimeAndOnlyOnTheJobsDevices) {
  age = GetParam();
  const auto cards = [](const char* ours, const char* theirs) {
    return format("uuid=GPU-a {0} util=0 xid={1}\nuuid=GPU-b {0} util=0 xid={2}", kCard, ours, theirs);
  };
  auto report = record_on(cards("", ""), "sleep 0.3; " + become(cards("31,31,79", "48")) + "sleep 0.5",
                          {"CUDA_VISIBLE_DEVICES=GPU-a"});
  EXPECT_EQ(report["gpu"]["xid_errors"], 3);
  ASSERT_EQ(report["events"].size(), 3);
  EXPECT_EQ(report["events"][0]["points_to"], "program");
  EXPECT_EQ(report["events"][2]["points_to"], "hardware");
  EXPECT_THAT(summary, HasSubstr("GPU 0 reported XID 31: a GPU page fault, which points to the program"));
}

INSTANTIATE_TEST_SUITE_P(Driver, NvmlOfAge, testing::Values("new", "old"), [](const auto& age) { return age.param; });

TEST_F(Nvml, TheDriversRunningTotalsArePreferred) {
  auto gpu = record_on(format("uuid=GPU-a {} util=50 reasons=0 capped=30 nvlink=1024 occupancy=25", kCard), "sleep 2",
                       {"CUDA_VISIBLE_DEVICES=0"})["gpu"];
  EXPECT_NEAR(gpu["throttled_by"]["power_cap"], 0.3, 0.05);
  EXPECT_NEAR(gpu["per_device"][0]["nvlink_sent_bytes"].get<double>() / kMiB, 1.8, 0.4);
  EXPECT_EQ(gpu["sm_occupancy"], 0.25);
}

TEST_F(Nvml, ACpuJobOnAGpuWorkstationHoldsNone) {
  for (const auto& variables : {Words{}, Words{"CUDA_VISIBLE_DEVICES="}, Words{"NVIDIA_VISIBLE_DEVICES=all"}}) {
    auto report = record_on(format("uuid=GPU-a {} util=80 used=9000 procs=1:9000:80", kCard), "sleep 0.6", variables);
    EXPECT_EQ(report["gpu"], nullptr);
    EXPECT_NEAR(report["host"]["gpus"][0]["utilization"], 0.8, 1e-6);
    EXPECT_EQ(report["tasks"]["peak_processes"], 2);
    EXPECT_THAT(summary, testing::Not(HasSubstr("GPU")));
  }
}

TEST_F(NvmlByProcess, ANeighbourOnTheSameCardIsNotCountedWhateverTheRecordSize) {
  for (const auto& [driver, stride] : {std::pair{"new", 24}, {"new", 32}, {"old", 16}}) {
    age = driver;
    const auto shared =
        format("uuid=GPU-a {} util=90 used=9000 stride={} procs=1:5000:30,$$:3000:60,2:1000:0", kCard, stride);
    auto gpu = record_on(format("uuid=GPU-a {} util=30 used=5000 procs=1:5000:30", kCard),
                         become(shared) + "sleep 1.5")["gpu"];
    EXPECT_EQ(gpu["memory_used_bytes"], 3000 * kMiB) << stride;
    EXPECT_NEAR(gpu["utilization"], 0.6, 0.1);
    EXPECT_EQ(gpu["device_wide"], false);
    EXPECT_EQ(gpu["per_device"][0]["held_by"], "opened");
    EXPECT_EQ(gpu["per_device"][0]["shared"], true);
  }
}

TEST_F(NvmlByProcess, ARequestIsFilledByTheDeviceThatTheJobOpens) {
  const auto idle = format("uuid=GPU-a {0} util=0\nuuid=GPU-b {0} ", kCard);
  auto gpu = record_on(idle + "util=0", "sleep 0.5", {}, {"--request", "gpu=1"})["gpu"];
  EXPECT_EQ(std::tuple(gpu["devices"], gpu["devices_in_use"], gpu["utilization"]), std::tuple(1, 0, 0));
  gpu = record_on(idle + "util=0", "sleep 1; " + become(idle + "util=100 used=50 procs=$$:50:100") + "sleep 1", {},
                  {"--request", "gpu=1"})["gpu"];
  EXPECT_EQ(std::tuple(gpu["devices"], gpu["per_device"][0]["id"]), std::tuple(1, "GPU-b"));
  EXPECT_NEAR(gpu["utilization"], 0.5, 0.2);
}

TEST_F(Nvml, InAPidNamespaceIdsAreNeverMatched) {
  const Words unshare = {"unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"};
  if (run_to_end(unshare + Words{"true"}).code != 0) GTEST_SKIP() << "cannot create namespaces here";
  folder.write("gpus", format("uuid=GPU-a {} util=90 used=9000 procs=2:1000:10,70040:8000:80", kCard));
  ASSERT_EQ(run_to_end(unshare + wrapped({"sleep", "0.6"}), options(with_driver())).code, 0);
  EXPECT_EQ(show()["gpu"], nullptr);
  ASSERT_EQ(
      run_to_end(unshare + wrapped({"sleep", "0.6"}), options(with_driver({"NVIDIA_VISIBLE_DEVICES=GPU-a"}))).code, 0);
  auto gpu = show()["gpu"];
  EXPECT_EQ(std::tuple(gpu["device_wide"], gpu["memory_used_bytes"]), std::tuple(true, 9000 * kMiB));
}

TEST_F(Nvml, SlicesTakeTheirLoadFromProfilingAndShareOneCardsPower) {
  const auto sliced = [](const char* profiling) {
    return format(
        "uuid=GPU-a name=H100 watts=210 temp=40\nuuid=MIG-x card=0 instance=7 total=10000 used=2000 {0}\n"
        "uuid=MIG-y card=0 instance=8 total=10000 used=3000 {0}\nuuid=MIG-z card=0 instance=9 total=10000 used=9",
        profiling);
  };
  auto gpu =
      record_on(sliced("active=80 occupancy=40"), "sleep 1", {"CUDA_VISIBLE_DEVICES=MIG-x,MIG-GPU-a/8/0"})["gpu"];
  EXPECT_EQ(std::tuple(gpu["devices"], gpu["memory_used_bytes"]), std::tuple(2, 5000 * kMiB));
  EXPECT_NEAR(gpu["utilization"], 0.8, 1e-6);
  EXPECT_NEAR(gpu["power_watts"], 210, 5);
  auto report = record_on(sliced(""), "sleep 0.6", {"CUDA_VISIBLE_DEVICES=MIG-x"});
  EXPECT_EQ(report["gpu"]["utilization"], nullptr);
  EXPECT_THAT(report["unavailable"].value("gpu.utilization", ""), HasSubstr("DCGM_FI_PROF_GR_ENGINE_ACTIVE"));
}

TEST_F(NvmlByProcess, UnifiedMemoryIsWhatTheProcessesHoldAndHasNoTotal) {
  const auto host_mib = find_count(Root().read_word("/proc/meminfo"), "MemTotal").value() / kMiB;
  for (const auto& total : {std::string(), format("total={} used=20000", host_mib)}) {
    const auto card = format("uuid=GPU-a util=5 {}", total);
    auto report = record_on(card, become(card + " procs=$$:8192:5") + "sleep 0.8");
    EXPECT_EQ(report["gpu"]["memory_used_bytes"], 8 * kGiB);
    EXPECT_EQ(report["gpu"]["memory_total_bytes"], nullptr);
    EXPECT_EQ(report["gpu"]["per_device"][0]["unified_memory"], true);
  }
}

TEST_F(Nvml, AnImpossibleReadingIsNullWithAReason) {
  auto report = record_on("uuid=GPU-a total=100 util=2600 temp=2147483632", "sleep 0.5", {"CUDA_VISIBLE_DEVICES=0"});
  EXPECT_EQ(std::tuple(report["gpu"]["utilization"], report["gpu"]["temperature_celsius"]),
            std::tuple(nullptr, nullptr));
  EXPECT_THAT(report["unavailable"].value("gpu.utilization", ""), HasSubstr("impossible"));
  EXPECT_GT(report["gpu"]["per_device"][0]["rejected_readings"], 0);
}

TEST_F(Nvml, AHungCardCostsOnlyItsOwnFiguresAndLeavesNoProcess) {
  const auto cards = [](const char* sick, int load) {
    return format("uuid=GPU-a {0} util=50 used=2000 {1}\nuuid=GPU-b {0} util={2} used=2000", kCard, sick, load);
  };
  auto report = record_on(
      cards("", 10), "sleep 0.5; " + become(cards("hang", 100)) + "sleep 5; cat /proc/$PPID/task/*/children >helpers",
      {"CUDA_VISIBLE_DEVICES=0,1"}, {"--interval", "0.5"});
  EXPECT_GE(report["samples"], 11);
  EXPECT_NEAR(report["gpu"]["per_device"][0]["utilization"], 0.5, 1e-6);
  EXPECT_GT(report["gpu"]["per_device"][1]["utilization"], 0.25);
  EXPECT_THAT(summary, HasSubstr("GPU 0 could not be read"));
  const auto helpers = folder.read("helpers");
  for (const auto pid : split(trim(helpers), ' ')) {
    EXPECT_TRUE(eventually([&] { return read_file(format("/proc/{}/cmdline", pid)).value_or("").empty(); }));
  }
}

TEST_F(Nvml, ACardThatHangsFromTheStartDoesNotHideTheOthers) {
  auto report = record_on(format("uuid=GPU-a {0} hang\nuuid=GPU-b {0} util=40 used=2000", kCard), "sleep 4.5",
                          {"CUDA_VISIBLE_DEVICES=1", "CUDA_DEVICE_ORDER=PCI_BUS_ID"});
  EXPECT_NEAR(report["gpu"]["utilization"], 0.4, 1e-6);
  EXPECT_TRUE(report["lower_bounds"].contains("gpu.energy_joules"));
}

TEST_F(NvmlByProcess, ASlicedCardsNumberStandsForTheSliceThatTheJobIsOn) {
  const auto sliced = [](const char* ours) {
    return format(
        "uuid=GPU-a watts=210\nuuid=MIG-x card=0 instance=7 total=9000 used=500 active=0 occupancy=0 {}\n"
        "uuid=MIG-y card=0 instance=8 total=9000 used=3500 active=100 occupancy=9 procs=1:3500:0",
        ours);
  };
  auto gpu = record_on(sliced(""), become(sliced("procs=$$:500:0")) + "sleep 1", {"CUDA_VISIBLE_DEVICES=0"})["gpu"];
  EXPECT_EQ(std::tuple(gpu["devices"], gpu["utilization"], gpu["memory_used_bytes"]), std::tuple(1, 0, 500 * kMiB));
}

TEST_F(Nvml, ALostCardOrACrashingDriverIsAGapAndNotAZero) {
  for (const auto* fault : {"status=15", "status=999", "crash"}) {
    const auto card = format("uuid=GPU-a {} util=70 used=2000 ", kCard);
    auto report = record_on(card, "sleep 0.5; " + become(card + fault) + (fault[0] == 'c' ? "sleep 3.2" : "sleep 0.8"),
                            {"CUDA_VISIBLE_DEVICES=0"});
    EXPECT_NEAR(report["gpu"]["utilization"], 0.7, 1e-6);
    EXPECT_EQ(report["events"][0]["type"], "gpu_gap") << fault;
  }
}

TEST_F(Nvml, ASlowOrFailedStartIsExplainedOnlyToAJobThatExpectsAGpu) {
  auto report = record_on("uuid=GPU-a init_ms=600000", "sleep 0.2", {}, {"--request", "gpu=1"});
  EXPECT_EQ(report["gpu"], nullptr);
  EXPECT_THAT(report["unavailable"].value("gpu", ""), HasSubstr("no answer before the job ended"));
  EXPECT_THAT(record_on("init=18", "sleep 0.5", {"CUDA_VISIBLE_DEVICES=0"})["unavailable"].value("gpu", ""),
              HasSubstr("different versions"));
  EXPECT_FALSE(record_on("init=9", "sleep 0.3")["unavailable"].contains("gpu"));
}

TEST_F(Nvml, DoctorSaysWhatIsReadWhatIsNotAndTheFix) {
  const auto examine = [&](const std::string& script, int code) {
    folder.write("gpus", script);
    const auto finished = runmeter({"doctor", "--json"}, with_driver());
    EXPECT_EQ(finished.code, code);
    const auto sources = Json::parse(finished.out)["sources"];
    return *std::ranges::find_if(sources, [](const Json& entry) { return entry["source"] == "NVIDIA (NVML)"; });
  };
  auto working = examine(format("uuid=GPU-a {} util=0", kCard), 0);
  EXPECT_THAT(working["reads"].dump(), HasSubstr("utilization"));
  EXPECT_THAT(working["lacks"].dump(), HasSubstr("SM occupancy"));
  EXPECT_THAT(working.value("fix", ""), HasSubstr("--dcgm"));
  EXPECT_THAT(examine("init=9", 1).value("detail", ""), HasSubstr("driver is not loaded"));
  EXPECT_THAT(runmeter({"doctor"}).out, HasSubstr("ok       processes"));
}

}  // namespace
}  // namespace runmeter
