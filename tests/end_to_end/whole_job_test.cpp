#include <csignal>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "end_to_end/fixture.h"

namespace runmeter {
namespace {

using testing::HasSubstr;

/// The test's own process stands for the runner, and starts each step.
class WholeJob : public EndToEnd {
 public:
  static ChildOptions in_job(const std::string& id, const Words& more = {}) {
    return {.environment = Words{"GITHUB_ACTIONS=true", "GITHUB_REPOSITORY=acme/rocket", "GITHUB_JOB=test",
                                 "GITHUB_REF=refs/heads/main", "RUNNER_TRACKING_ID=" + id} +
                           more};
  }
  [[nodiscard]] Finished step(const std::string& lines, const ChildOptions& job = in_job("a")) const {
    return run_to_end(script(lines), options(job));
  }
  [[nodiscard]] bool ends() const {
    return eventually([&] { return show()["state"] != "running"; });
  }
  /// Of the processes that have this test's history.
  [[nodiscard]] std::vector<pid_t> recorders() const {
    std::vector<pid_t> found;
    for (const auto& name : list_directory("/proc").value_or(Words{})) {
      if (read_file(format("/proc/{}/comm", name)) == "runmeter\n" &&
          read_file(format("/proc/{}/environ", name)).value_or("").find(folder.path()) != std::string::npos)
        found.push_back(static_cast<pid_t>(parse_count(name).value_or(0)));
    }
    return found;
  }

  void TearDown() override {
    EXPECT_TRUE(eventually([&] { return recorders().empty(); })) << "a recorder was left behind";
    for (const pid_t pid : recorders()) kill(pid, SIGKILL);
  }
};

TEST_F(WholeJob, SeparateStepsMakeOneRun) {
  Child starting(script("runmeter start"), options(in_job("a")));
  EXPECT_TRUE(starting.await_end_of_output());
  EXPECT_THAT(starting.finish().err, HasSubstr("recording this job"));
  EXPECT_EQ(step("runmeter phase build -- workload burn 400").code, 0);
  EXPECT_EQ(step("workload burn 300; workload write data 16").code, 0);
  const auto stopped = step("runmeter stop --status failure --summary summary.md --report page.html --json");
  EXPECT_EQ(stopped.code, 0);
  const auto report = Json::parse(stopped.out);
  EXPECT_EQ(std::tuple(report["name"], report["project"], report["state"], report["exit"]["code"]),
            std::tuple("test", "acme/rocket", "finished", 1));
  EXPECT_NEAR(report["cpu"]["seconds"], 0.75, 0.1);
  EXPECT_NEAR(report["disk"]["write_bytes"], 16 * kMiB, kMiB);
  EXPECT_NEAR(report["phases"][0]["cpu_seconds"], 0.4, 0.06);
  EXPECT_THAT(folder.read("summary.md"), HasSubstr("| build |"));
  EXPECT_THAT(folder.read("page.html"), HasSubstr("acme/rocket"));
}

TEST_F(WholeJob, NeighboursOnOneRunnerAreToldApart) {
  EXPECT_EQ(step("runmeter start --name a").code, 0);
  EXPECT_EQ(step("runmeter start --name b", in_job("b")).code, 0);
  Child neighbour(script("workload burn 1200; sleep 0.3"), options(in_job("b")));
  EXPECT_EQ(step("workload burn 300; sleep 0.3").code, 0);
  EXPECT_EQ(neighbour.finish().code, 0);
  const auto ours = Json::parse(step("runmeter stop --json").out);
  const auto theirs = Json::parse(step("runmeter stop --json", in_job("b")).out);
  EXPECT_NEAR(ours["cpu"]["seconds"], 0.3, 0.1);
  EXPECT_NEAR(theirs["cpu"]["seconds"], 1.2, 0.1);
  EXPECT_GT(ours["cpu"]["unattributed_seconds"], 1.0);
  EXPECT_THAT(ours["lower_bounds"].dump(), HasSubstr("shared runner"));
}

TEST_F(WholeJob, ADaemonsWorkCountsOnlyOnADedicatedRunner) {
  const auto seconds_with = [&](const std::string& flags, const Words& variables) {
    Child daemon(script("read go; workload burn 600; echo done; read end"), options());
    EXPECT_EQ(step("runmeter start " + flags, in_job("a", variables)).code, 0);
    daemon.type("\n");
    EXPECT_TRUE(daemon.await("done"));
    return Json::parse(step("runmeter stop --json").out)["cpu"]["seconds"].get<double>();
  };
  EXPECT_LT(seconds_with("", {}), 0.2);
  EXPECT_GT(seconds_with("--dedicated", {}), 0.55);
  EXPECT_GT(seconds_with("", {"RUNNER_ENVIRONMENT=github-hosted"}), 0.55);
  EXPECT_GT(seconds_with("--runs-on machine/cpu=2", {}), 0.55);
  EXPECT_LT(seconds_with("--shared", {"RUNNER_ENVIRONMENT=github-hosted"}), 0.2);
}

TEST_F(WholeJob, AServiceThatAStepLeavesIsStillTheJobs) {
  EXPECT_EQ(step("runmeter start").code, 0);
  EXPECT_EQ(step("setsid -f sh -c 'touch begun; workload burn 500; sleep 0.4; touch done'; "
                 "until [ -e begun ]; do sleep 0.01; done")
                .code,
            0);
  EXPECT_EQ(step("until [ -e done ]; do sleep 0.1; done").code, 0);
  EXPECT_NEAR(Json::parse(step("runmeter stop --json").out)["cpu"]["seconds"], 0.55, 0.1);
}

TEST_F(WholeJob, AKilledJobLeavesARunAndNoRecorder) {
  Child job(script("runmeter start; workload burn 300; echo ready; sleep 60"),
            options({.environment = {"SLURM_JOB_ID=7"}}));
  ASSERT_TRUE(job.await("ready"));
  kill(-job.pid(), SIGKILL);
  EXPECT_EQ(job.finish().signal, SIGKILL);
  ASSERT_TRUE(ends());
  EXPECT_EQ(std::tuple(show()["state"], show()["exit"]["cancelled"]), std::tuple("finished", true));
  EXPECT_GT(show()["cpu"]["seconds"], 0.15);
}

TEST_F(WholeJob, ARecorderThatIsEndedLeavesARun) {
  for (const auto& [signal, state] : {std::pair{SIGTERM, "finished"}, {SIGKILL, "lost"}}) {
    EXPECT_EQ(step("runmeter start; sleep 0.3", in_job("a", {"RUNNER_TEMP=" + folder.path()})).code, 0);
    ASSERT_EQ(recorders().size(), 1);
    kill(recorders().front(), signal);
    ASSERT_TRUE(ends());
    EXPECT_EQ(show()["state"], state);
    EXPECT_GT(show()["samples"], 1);
    EXPECT_EQ(step("runmeter stop").code, 0);
  }
}

TEST_F(WholeJob, NoFaultFailsTheJobOrHoldsItUp) {
  const auto homeless = step("runmeter start && runmeter stop", in_job("a", {"RUNMETER_HOME=/proc/none"}));
  EXPECT_EQ(homeless.code, 0);
  EXPECT_THAT(homeless.err, HasSubstr("/proc/none"));
  EXPECT_EQ(step("runmeter start <&- >&- 2>&- && runmeter stop --summary /proc/none --report /proc/none").code, 0);
  EXPECT_EQ(show()["state"], "finished");

  EXPECT_EQ(step("runmeter start").code, 0);
  const pid_t recorder = recorders().at(0);
  kill(recorder, SIGSTOP);
  const auto stopped = step("runmeter stop --status 0");
  kill(recorder, SIGCONT);
  EXPECT_EQ(stopped.code, 0);
  EXPECT_THAT(stopped.err, HasSubstr("did not answer in time"));
  ASSERT_TRUE(ends());
  EXPECT_EQ(show()["exit"]["code"], 0);
}

TEST_F(WholeJob, StartingTwiceMakesOneRun) {
  const auto first = step("runmeter start --env -");
  const auto second = step("runmeter start --env -");
  EXPECT_EQ(first.out, second.out);
  EXPECT_THAT(second.err, HasSubstr("already"));
  EXPECT_THAT(step("runmeter start; runmeter stop").err, HasSubstr("goes on"));
  EXPECT_EQ(step("runmeter stop").code, 0);
  EXPECT_EQ(Json::parse(runmeter({"list", "--json"}).out)["jobs"].size(), 1);
}

TEST_F(WholeJob, ScriptsSideBySideOutsideCiEachHaveTheirOwn) {
  Child busy(script("runmeter start --name busy; echo ready; read go; workload burn 500; runmeter stop"), options());
  Child idle(script("runmeter start --name idle; echo ready; read go; runmeter stop"), options());
  ASSERT_TRUE(busy.await("ready") && idle.await("ready"));
  busy.type("\n");
  EXPECT_THAT(busy.finish().err, HasSubstr("busy"));
  idle.type("\n");
  EXPECT_THAT(idle.finish().err, HasSubstr("idle"));
  EXPECT_NEAR(show({"busy"})["cpu"]["seconds"], 0.5, 0.1);
  EXPECT_LT(show({"idle"})["cpu"]["seconds"], 0.1);
}

TEST_F(WholeJob, AScriptEndsOnlyItsOwnRecording) {
  Child first(script("timeout 9 runmeter start --name first; echo ready; read go; workload burn 400; runmeter stop"),
              options());
  ASSERT_TRUE(first.await("ready"));
  EXPECT_THAT(step("timeout 9 runmeter start; runmeter stop -q; runmeter stop; :", {}).err,
              HasSubstr("nothing to stop"));
  first.type("\n");
  EXPECT_EQ(first.finish().code, 0);
  EXPECT_NEAR(show({"first"})["cpu"]["seconds"], 0.4, 0.1);
}

TEST_F(WholeJob, CheckJudgesThisJobAndNotTheLastToStart) {
  EXPECT_EQ(step("runmeter start; sleep 0.3; runmeter run -q true; sleep 0.02; runmeter stop").code, 0);
  EXPECT_EQ(step("runmeter run true", in_job("b", {"GITHUB_JOB=neighbour"})).code, 0);
  EXPECT_EQ(step("runmeter check --max-duration 0.2").code, 1);
}

TEST_F(WholeJob, ARelativeHomeIsFoundFromAnyFolder) {
  const auto stopped = step("runmeter start; mkdir d; cd d; runmeter stop --json", in_job("a", {"RUNMETER_HOME=rel"}));
  EXPECT_EQ(Json::parse(stopped.out)["state"], "finished");
}

TEST_F(WholeJob, OptingOutRecordsNothing) {
  const std::string label = "machine/cpu=32/tenancy=spot/metrics=false";
  const auto ran = step(format("echo $$; exec runmeter run --runs-on {} -- sh -c 'echo $$; exit 7'", label));
  EXPECT_EQ(std::tuple(ran.code, ran.err), std::tuple(7, ""));
  EXPECT_EQ(split(ran.out, '\n').at(0), split(ran.out, '\n').at(1));
  EXPECT_EQ(
      step("runmeter start && runmeter run true && runmeter stop", in_job("a", {"RUNMETER_RUNS_ON=" + label})).code, 0);
  EXPECT_FALSE(status_of(folder / "home"));
}

TEST_F(WholeJob, ALabelSetsTheIntervalAndABadValueOnlyWarns) {
  const auto report = record(kBrief, {"--runs-on", "machine/cpu=2/metrics_interval=5/team=vision"});
  EXPECT_EQ(std::tuple(report["interval_s"], report["labels"]["team"], report["request"]["cpus"]),
            std::tuple(5, "vision", 2));
  const auto warned = wrap({"true"}, {"--runs-on", "machine/metrics_interval=90"});
  EXPECT_EQ(warned.code, 0);
  EXPECT_THAT(warned.err, HasSubstr("1 to 60 seconds"));
  EXPECT_EQ(show()["interval_s"], 1);
}

TEST_F(WholeJob, PullRequestsNeverEnterTheBaseline) {
  const auto check = [&](const std::string& mebibytes, const Words& variables) {
    return step(format("runmeter run -q -- workload spike {} 0 0 && runmeter check --baseline main --json", mebibytes),
                in_job("a", variables));
  };
  const Words fork = {"GITHUB_REF=refs/pull/3/merge", "GITHUB_HEAD_REF=main"};
  EXPECT_THAT(check("20", {}).out, HasSubstr("no earlier successful run on main"));
  for (int run = 0; run < 4; ++run)
    EXPECT_EQ(check("80", run % 2 == 0 ? fork : Words{"GITHUB_REF=refs/heads/x"}).code, 1);
  EXPECT_EQ(check("20", fork).code, 0);
}

TEST_F(WholeJob, ARunMovesToAnotherHistory) {
  const auto report = record(kBrief);
  for (const std::string part : {"recording", "summary"}) {
    const auto moved =
        step(format("runmeter export --{0} >{0}.runmeter; export RUNMETER_HOME=$PWD/{0}; "
                    "runmeter import {0}.runmeter >&2; runmeter show --json",
                    part));
    const auto copy = Json::parse(moved.out);
    EXPECT_EQ(std::tuple(copy["id"], copy["cpu"], copy["memory"], copy["recording"]["pruned"]),
              std::tuple(report["id"], report["cpu"], report["memory"], part == "summary"));
  }
}

}  // namespace
}  // namespace runmeter
