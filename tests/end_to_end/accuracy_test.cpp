#include <linux/magic.h>
#include <sys/statfs.h>

#include "base/format.h"
#include "base/units.h"
#include "end_to_end/fixture.h"

namespace runmeter {
namespace {

class Accuracy : public EndToEnd, public testing::WithParamInterface<std::string> {
 public:
  static Words flags() { return GetParam() == "default" ? Words{} : Words{"--interval", GetParam()}; }

  /// The truth is what the kernel tells our own wait, less what the recorder says that it took itself.
  void expect_exact_cpu(const Words& workload, double at_least) const {
    const auto finished = wrap(Words{kWorkload} + workload, flags());
    auto report = show();
    const double truth = finished.cpu_seconds - report["recorder"]["cpu_seconds"].get<double>();
    EXPECT_GE(report["cpu"]["seconds"], at_least);
    EXPECT_NEAR(report["cpu"]["seconds"], truth, std::max(truth * 0.01, 0.02));
    EXPECT_FALSE(report["lower_bounds"].contains("cpu.seconds"));
    double by_program = 0;
    for (const auto& program : report["programs"]) by_program += program["cpu_seconds"].get<double>();
    EXPECT_NEAR(by_program, report["cpu"]["seconds"], 0.002);
  }

  void expect_peak(const Words& workload, double mib) const {
    auto report = record(Words{kWorkload} + workload, flags());
    EXPECT_NEAR(report["memory"]["peak_bytes"].get<double>() / kMiB, mib, mib * 0.05);
  }
  [[nodiscard]] bool peak_is_lower_bound() const { return show()["lower_bounds"].contains("memory.peak_bytes"); }
};

TEST_P(Accuracy, CpuOfHundredsOfBriefChildren) { expect_exact_cpu({"children", "200", "10"}, 2); }
TEST_P(Accuracy, CpuOfDoubleForkedOrphans) { expect_exact_cpu({"orphans", "100", "20"}, 2); }

TEST_P(Accuracy, BytesWrittenByChildrenAndOrphans) {
  struct statfs filesystem{};
  if (statfs(folder.path().c_str(), &filesystem) != 0 || filesystem.f_type == TMPFS_MAGIC) {
    GTEST_SKIP() << "the build folder is not on a disk";
  }
  const auto script = format("for n in 1 2 3 4; do {0} write a 16; done; ({0} write b 36 &) | cat; rm a b", kWorkload);
  EXPECT_NEAR(record(shell(script), flags())["disk"]["write_bytes"].get<double>() / kMiB, 100, 2);
}

TEST_P(Accuracy, PeakOfWorkersSharingPages) { expect_peak({"shared-workers", "300", "8", "1200"}, 300); }
TEST_P(Accuracy, PeakOfWorkersSharingASegment) { expect_peak({"shmem-workers", "200", "4", "1200"}, 200); }
TEST_P(Accuracy, PeakOfWorkersThatCopyOnWrite) { expect_peak({"copying-workers", "100", "3", "1200"}, 400); }
TEST_P(Accuracy, PeakOfWorkersWithBothKinds) { expect_peak({"mixed-workers", "200", "4", "1200"}, 600); }

TEST_P(Accuracy, PeakOfWorkersWithPrivatePages) {
  expect_peak({"private-workers", "100", "4", "1200"}, 400);
  EXPECT_TRUE(peak_is_lower_bound());
}

TEST_P(Accuracy, PeakOfASpikeBetweenSamplesOrJustBeforeExit) {
  expect_peak({"spike", "200", "110", "300"}, 200);
  EXPECT_FALSE(peak_is_lower_bound());
  expect_peak({"spike", "200", "110", "0"}, 200);
}

INSTANTIATE_TEST_SUITE_P(AtInterval, Accuracy, testing::Values("default", "0.1", "60"),
                         [](const auto& interval) { return interval.param == "0.1" ? "tenth" : interval.param; });

double peak_mib(const Json& report) { return report.at("memory").at("peak_bytes").get<double>() / kMiB; }

TEST_F(EndToEnd, ASpikeOfAChildThatNoLookSawIsCaught) {
  EXPECT_NEAR(peak_mib(record(shell(format("sleep 3.2; {} spike 100 0 0; true", kWorkload)))), 100, 5);
}

TEST_F(EndToEnd, AChildBetweenVforkAndExecAddsNoMemory) {
  EXPECT_NEAR(peak_mib(record({kWorkload, "vfork", "200", "600"})), 200, 10);
}

TEST_F(EndToEnd, AProcessWhoseFirstThreadEndedIsStillMeasured) {
  EXPECT_GT(record({kWorkload, "first-thread-ends", "100", "1000"})["memory"]["mean_bytes"], 40 * kMiB);
}

TEST_F(EndToEnd, AMappedFileIsCacheAndNotMemory) {
  ASSERT_EQ(run_to_end({kWorkload, "write", folder / "data", "200"}).code, 0);
  auto report = record({kWorkload, "map-file", "data", "500"});
  EXPECT_LT(peak_mib(report), 10);
  EXPECT_NEAR(report["memory"]["cache_peak_bytes"].get<double>() / kMiB, 200, 10);
}

TEST_F(EndToEnd, AChildWhoseTotalsTheKernelDropsIsKeptAsALowerBound) {
  auto report = record({kWorkload, "ignored-child", "400"});
  EXPECT_NEAR(report["cpu"]["seconds"], 0.4, 0.03);
  EXPECT_THAT(report["lower_bounds"].value("cpu.seconds", ""), testing::HasSubstr("SIGCHLD"));
}

TEST_F(EndToEnd, ProgramsAreRankedByName) {
  auto programs =
      record(shell(format("{0} named cc1plus 400; {0} named ld 150; {0} named cc1plus 200", kWorkload)))["programs"];
  EXPECT_EQ(programs[0]["name"], "cc1plus");
  EXPECT_NEAR(programs[0]["cpu_seconds"], 0.6, 0.03);
  EXPECT_EQ(programs[0]["processes"], 2);
  EXPECT_EQ(programs[1]["name"], "ld");
}

TEST_F(EndToEnd, WhatTheShellDidBeforeExecutingUsIsNotTheJobs) {
  const auto script = format("{0} burn 300; {0} burn 300 & exec {1} run -- sleep 1", kWorkload, kRunmeter);
  ASSERT_EQ(run_to_end(shell(script), options()).code, 0);
  auto report = show();
  EXPECT_LT(report["cpu"]["seconds"], 0.05);
  EXPECT_EQ(report["tasks"]["peak_processes"], 1);
}

TEST_F(EndToEnd, MoreProcessesThanDescriptorsAreStillCounted) {
  const auto script = format("ulimit -n 64; exec {} run -- {} private-workers 1 100 1200", kRunmeter, kWorkload);
  ASSERT_EQ(run_to_end(shell(script), options()).code, 0);
  EXPECT_EQ(show()["tasks"]["peak_processes"], 101);
}

}  // namespace
}  // namespace runmeter
