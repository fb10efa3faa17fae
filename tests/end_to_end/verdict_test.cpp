#include <csignal>
#include <filesystem>

#include "base/format.h"
#include "base/units.h"
#include "end_to_end/fixture.h"

namespace runmeter {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

class Verdicts : public EndToEnd {
 public:
  [[nodiscard]] Json advise(const Words& arguments = {}) const {
    const auto finished = runmeter(Words{"advise", "--json"} + arguments);
    EXPECT_EQ(finished.code, 0) << finished.err;
    return Json::parse(finished.out);
  }
  [[nodiscard]] size_t count_runs() const {
    return Json::parse(runmeter({"list", "--json", "--limit", "1000"}).out)["jobs"].size();
  }

  void write_idle_gpu_job() const {
    std::string text = "unix_s,cpu_percent,memory_mib,gpu_percent,gpu_memory_mib\n";
    for (int minute = 0; minute <= 60; ++minute) text += format("{},150,2000,0,800\n", 1'700'000'000 + (60 * minute));
    folder.write("idle.csv", text);
  }
};

TEST_F(Verdicts, TheSummaryEndsWithAdviceThatCountsTheJobsOwnRuns) {
  EXPECT_THAT(wrap(kBrief).err, EndsWith("(from 1 run; same run time).\n"));
  static_cast<void>(wrap(kBrief, {"--name", "other"}));
  static_cast<void>(wrap(kBrief, {"--project", "other"}));
  static_cast<void>(wrap(kBrief, {"--quiet", "-o", "elsewhere"}));
  EXPECT_THAT(wrap(kBrief).err, HasSubstr("from 3 runs"));
  const auto report = show();
  EXPECT_EQ(report["history"]["runs"].size(), 2);
  EXPECT_EQ(report["findings"], Json::array());
  EXPECT_EQ(report["advice"], advise({"sleep"}));
  EXPECT_EQ(show({report["history"]["runs"][1]["id"]})["advice"]["runs"], 1);
}

TEST_F(Verdicts, ADeletedRunIsForgottenAndADeletedIndexComesBack) {
  for (int run = 0; run < 3; ++run) static_cast<void>(wrap(kBrief));
  folder.remove("home/jobs");
  EXPECT_EQ(advise()["runs"], 3);
  std::filesystem::remove(*std::filesystem::directory_iterator(folder / "home/runs"));
  EXPECT_EQ(advise()["runs"], 2);
}

TEST_F(Verdicts, ALostRunKeepsItsRequest) {
  static_cast<void>(record(kBrief, {"--name", "job"}));
  {
    Child doomed(wrapped({"sleep", "30"}, {"--name", "job", "--request", "memory=4G"}), options());
    ASSERT_TRUE(eventually([&] { return show()["state"] == "running" && show()["samples"] > 2; }));
    EXPECT_EQ(advise({"job"})["runs"], 1);
    kill(doomed.pid(), SIGKILL);
    doomed.finish();
  }
  const auto advice = advise({"job"});
  EXPECT_EQ(advice["memory_bytes"], 4 * kGiB);
  EXPECT_EQ(advice["memory_is_lower_bound"], true);
}

TEST_F(Verdicts, ARealJobIsJudgedByTheSettingsAndStillWhenPruned) {
  folder.write("config.toml",
               "[findings]\nshortest_job = 0.2\nmemory_near_limit = \"1%\"\n[cloud]\nhourly_price = 3600\n");
  const ChildOptions configured{.environment = {"RUNMETER_CONFIG=config.toml"}};
  EXPECT_THAT(wrap({"sleep", "0.4"}, {"--request", "memory=2M", "-o", "kept"}, configured).err,
              HasSubstr("! Memory peaked at"));
  const auto pruned = Json::parse(runmeter({"show", "--json"}, configured).out);
  EXPECT_EQ(pruned["recording"]["pruned"], true);
  EXPECT_EQ(pruned["findings"], Json::parse(runmeter({"show", "--json", "kept"}, configured).out)["findings"]);
  EXPECT_EQ(pruned["findings"][0]["rule"], "memory-near-limit");
  EXPECT_NEAR(pruned["cost"]["usd"], pruned["duration_s"], 1e-9);
}

TEST_F(Verdicts, TheLayoutComesFromTheLaunchersVariables) {
  static_cast<void>(wrap(kBrief, {}, {.environment = {"SLURM_JOB_NUM_NODES=4"}}));
  EXPECT_EQ(show()["nodes"], 4);
  static_cast<void>(wrap(kBrief, {}, {.environment = {"WORLD_SIZE=16", "LOCAL_WORLD_SIZE=8"}}));
  EXPECT_THAT(runmeter({"advise", "--format", "slurm"}).out, HasSubstr("--nodes=2 --ntasks-per-node=8"));
}

TEST_F(Verdicts, AnImportedSeriesIsJudgedPricedAndGated) {
  write_idle_gpu_job();
  ASSERT_EQ(runmeter({"import", "idle.csv", "--instance-type", "g5.xlarge"}).code, 0);
  const auto report = show({"idle"});
  EXPECT_EQ(report["findings"][0]["rule"], "gpu-unused");
  EXPECT_EQ(report["cost"]["usd"], 1.006);
  EXPECT_EQ(report["advice"]["servers"][0]["instance_type"], "c6a.large");
  EXPECT_THAT(runmeter({"show", "--markdown"}).out, HasSubstr("**warning:** GPU 0 was never used"));
  EXPECT_EQ(runmeter({"check"}).code, 1);
  EXPECT_EQ(runmeter({"check", "--fail-on", "critical,gpu-low", "--max-cost", "1.01"}).code, 0);
  EXPECT_EQ(Json::parse(runmeter({"check", "--max-duration", "59m", "--json"}).out)["passed"], false);
  EXPECT_EQ(runmeter({"check", "--fail-on", "gpu-unsued"}).code, 2);
  EXPECT_EQ(runmeter({"check", "no-such-run"}).code, 2);
}

TEST_F(Verdicts, ImportingTwiceAddsNothing) {
  write_idle_gpu_job();
  folder.write("runs.csv", "task,peak_rss_bytes\na,1000000000\nb,2000000000\na,1000000000\n");
  ASSERT_EQ(runmeter({"import", "idle.csv", "-o", "idle.runmeter"}).code, 0);
  EXPECT_EQ(count_runs(), 0);
  EXPECT_THAT(runmeter({"import", "runs.csv", "idle.csv"}).out, HasSubstr("added 3 runs of 2 jobs"));
  EXPECT_THAT(runmeter({"import", "runs.csv", "idle.csv", "idle.runmeter"}).out, testing::Not(HasSubstr("added r")));
  EXPECT_EQ(count_runs(), 4);
  EXPECT_EQ(advise({"a"}), advise({"a", "--history", "runs.csv"}));
  EXPECT_EQ(advise({"a"})["runs"], 2);
  EXPECT_EQ(advise({"--history", "runs.csv"})["jobs"].size(), 2);
}

TEST_F(Verdicts, AFullerRowReplacesALowerBound) {
  folder.write("few", "JobID|JobName|Elapsed|AllocCPUS|MaxRSS\n1|a|10:00|8|\n1.0|a|10:00|8|1G\n");
  folder.write("more",
               "JobID|JobName|Start|Elapsed|NTasks|MaxRSS\n1|a|1700000000|10:00||\n1.0|a|1700000000|10:00|8|1G\n");
  for (const auto* file : {"few", "more", "few"}) ASSERT_EQ(runmeter({"import", file}).code, 0);
  EXPECT_EQ(count_runs(), 1);
  EXPECT_EQ(advise({"a"}), advise({"--history", "more"}));
}

TEST_F(Verdicts, OldImportsDoNotHideARecordersLatestRuns) {
  static_cast<void>(wrap(kBrief, {"--name", "a"}));
  std::string text = "task,complete_ms,peak_rss_bytes\n";
  for (int run = 1; run <= 400; ++run) text += format("a,{},{}\n", run * 1000, run <= 351 ? 100 * kGiB : kMiB);
  folder.write("runs.csv", text);
  ASSERT_EQ(runmeter({"import", "runs.csv"}).code, 0);
  EXPECT_THAT(wrap(kBrief, {"--name", "a"}).err, HasSubstr("and 192 MiB (from 50 runs"));
  EXPECT_EQ(advise()["memory_bytes"], 192 * kMiB);
}

TEST_F(Verdicts, ABadFileImportsNothingAndOverwritesNothing) {
  folder.write("good.csv", "peak_rss_bytes\n5000000\n");
  folder.write("bad.csv", "peak_rss_bytes\n5000000\nmany\n");
  const auto finished = runmeter({"import", "good.csv", "bad.csv"});
  EXPECT_EQ(finished.code, 1);
  EXPECT_THAT(finished.err, HasSubstr("bad.csv: line 3"));
  EXPECT_EQ(count_runs(), 0);
  EXPECT_THAT(runmeter({"import", "good.csv", "-o", "good.csv"}).err, HasSubstr("is not a recording"));
}

}  // namespace

}  // namespace runmeter
