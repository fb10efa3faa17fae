#include <unistd.h>

#include <csignal>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "end_to_end/fixture.h"
#include "support/synthetic_run.h"

namespace runmeter {
namespace {

using testing::HasSubstr;

class Phased : public EndToEnd {};

TEST_F(Phased, OutsideARecordingTheCommandSimplyRuns) {
  const auto finished = run_to_end(script("echo $$; exec runmeter phase x -- sh -c 'echo $$; exit 7'"), options());
  EXPECT_EQ(finished.code, 7);
  EXPECT_EQ(split(finished.out, '\n').at(0), split(finished.out, '\n').at(1));
  EXPECT_EQ(runmeter({"phase", "begin", "x"}).code, 0);
  EXPECT_EQ(runmeter({"phase", "x", "--", "/no/such"}).code, 127);
  EXPECT_EQ(runmeter({"phase", "x", "true"}).code, 125);
}

TEST_F(Phased, EachHasItsOwnFiguresAtAnyInterval) {
  const auto report = record(script(R"(sleep 0.1
    runmeter phase outer -- sh -c 'runmeter phase burn -- workload burn 400; runmeter phase "sl eep" -- sleep 0.4'
    runmeter phase fails -- sh -c 'exit 3' || runmeter phase killed -- sh -c 'kill $$'; true)"),
                             {"--interval", "60"});
  const auto& phases = report["phases"];
  ASSERT_EQ(phases.size(), 5);
  EXPECT_EQ(std::tuple(phases[1]["parent"], phases[2]["parent"], phases[3]["parent"]), std::tuple(0, 0, nullptr));
  EXPECT_NEAR(phases[1]["cpu_seconds"], 0.4, 0.06);
  EXPECT_LT(phases[2]["cpu_seconds"], 0.06);
  EXPECT_GE(phases[2]["duration_s"], 0.4);
  EXPECT_EQ(std::tuple(phases[2]["name"], phases[3]["exit_code"], phases[4]["exit_code"]),
            std::tuple("sl eep", 3, 128 + SIGTERM));
}

TEST_F(Phased, APlainLineIsHeardAtOnce) {
  if (trim(read_file("/proc/sys/fs/dir-notify-enable").value_or("")) != "1")
    GTEST_SKIP() << "this kernel has no dnotify";
  const auto report = record(
      script(R"(sleep 3.2; echo begin a >>$RUNMETER_EVENTS; sleep 0.3; echo end a >>$RUNMETER_EVENTS; sleep 0.1)"));
  EXPECT_NEAR(report["phases"][0]["duration_s"], 0.3, 0.1);
}

TEST_F(Phased, SignalsReachTheCommandOfAPhase) {
  Child child(wrapped({kRunmeter, "phase", "x", "--", "sh", "-c",
                       "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done"}),
              options());
  ASSERT_TRUE(child.await("ready"));
  kill(child.pid(), SIGTERM);
  EXPECT_EQ(child.finish().code, 9);
  EXPECT_EQ(show()["phases"][0]["exit_code"], 9);
}

TEST_F(Phased, KillingAPhaseKillsItsCommand) {
  const auto finished = wrap(script("runmeter phase x -- sh -c 'kill -9 $PPID; sleep 0.3; echo survived'; sleep 0.6"));
  EXPECT_EQ(finished.out, "");
  EXPECT_THAT(finished.err, HasSubstr("x (unfinished)"));
}

TEST_F(Phased, ABadValueOrAnotherUserStopsNoScript) {
  EXPECT_EQ(runmeter({"phase", "metric", "loss", ""}).code, 0);
  if (geteuid() != 0) GTEST_SKIP() << "changing the user needs root";
  EXPECT_EQ(record(shell("setpriv --reuid 65534 sh -c 'echo begin a >>$RUNMETER_EVENTS'"))["phases"].size(), 1);
}

TEST_F(Phased, AMetricKeepsItsSpikeAndItsLastValue) {
  const auto finished = wrap(
      shell(R"(printf 'metric a %s\n' 1 10 2 >>$RUNMETER_EVENTS; printf 'metric b %s\n' 3 nan >>$RUNMETER_EVENTS)"));
  EXPECT_THAT(finished.err, HasSubstr("last nan"));
  const auto own = show()["own_series"];
  EXPECT_EQ(std::tuple(own.size(), own["a"]["peak"], own["a"]["latest"], own["b"]["peak"]), std::tuple(2, 10, 2, 3));
}

TEST_F(Phased, OwnMetricsAndCountersAndAFloodOfThem) {
  const auto finished =
      wrap(script(R"(runmeter phase metric loss -2.5; echo nonsense >>$RUNMETER_EVENTS; echo $RUNMETER_EVENTS
    yes 'count tokens 2' | head -n 300000 >>$RUNMETER_EVENTS)"));
  EXPECT_THAT(finished.err, HasSubstr("ignored 1 line in RUNMETER_EVENTS, as 'nonsense'"));
  const auto own = show()["own_series"];
  EXPECT_EQ(own["loss"]["latest"], -2.5);
  EXPECT_EQ(own["tokens"]["total"], 600'000);
  EXPECT_FALSE(status_of(std::string(trim(finished.out)))) << "the file is left behind";
}

TEST_F(Phased, RubbishIsSkippedAndLaterLinesCount) {
  const auto finished =
      wrap(script(R"(head -c 40000000 /dev/zero >>$RUNMETER_EVENTS; printf '\nbegin after' >>$RUNMETER_EVENTS)"));
  EXPECT_THAT(finished.err, HasSubstr("skipped"));
  EXPECT_EQ(show()["phases"][0]["name"], "after");
}

TEST_F(Phased, AKilledRecorderHoldsUpNoWriter) {
  Child child(wrapped(script(R"(echo ready; read x; yes 'metric a 1' | head -n 100000 >>$RUNMETER_EVENTS &&
    runmeter phase x -- echo survived; rm -r ${RUNMETER_EVENTS%/*}; echo clean)")),
              options());
  ASSERT_TRUE(child.await("ready"));
  kill(child.pid(), SIGKILL);
  child.type("\n");
  EXPECT_TRUE(child.await("survived") && child.await("clean"));
}

TEST_F(Phased, NamesStayTextAndPhasesOutliveTheSamples) {
  const auto finished = wrap({kRunmeter, "phase", "a|*b*\x1b[2J\nend", "--", "true"}, {"-o", "kept"});
  EXPECT_THAT(finished.err, HasSubstr("a|*b*\uFFFD[2J\uFFFDend"));
  EXPECT_THAT(runmeter({"show", "--markdown"}).out, HasSubstr(R"(| a\|\*b\*)"));
  EXPECT_EQ(show()["phases"], show({"kept"})["phases"]);
  EXPECT_THAT(runmeter({"export"}).err, HasSubstr("only this run's summary"));
}

TEST_F(Phased, CompareNamesWhatChanged) {
  const auto first = record(script("runmeter phase a -- sleep 0.1; runmeter phase b -- sleep 0.1"), {"--name", "job"});
  EXPECT_THAT(runmeter({"compare"}).err, HasSubstr("no earlier successful run"));
  const auto second =
      record(script("runmeter phase a -- sleep 0.1; runmeter phase b -- workload burn 800"), {"--name", "job"});
  for (const auto& runs : {Words{"job"}, Words{first["id"], second["id"]}}) {
    const auto compared = Json::parse(runmeter(Words{"compare", "--json"} + runs).out);
    EXPECT_EQ(std::tuple(compared["changed"], compared["cause"]["phase"], compared["cause"]["program"]),
              std::tuple(true, "b", "workload"));
  }
  EXPECT_THAT(runmeter({"compare", "--markdown"}).out, HasSubstr("The phase b went from"));
  EXPECT_THAT(runmeter({"compare", "job", "job"}).err, HasSubstr("the same run"));
}

TEST_F(Phased, AnExportImportsAsTheSameSeries) {
  static_cast<void>(record(script(
      "runmeter phase metric =loss 0.125; runmeter phase metric x nan; runmeter phase count n 3; workload burn 300")));
  ASSERT_EQ(runmeter({"export", "-o", "a.csv"}).code, 0);
  ASSERT_EQ(runmeter({"import", "a.csv", "-o", "a.runmeter"}).code, 0);
  EXPECT_EQ(runmeter({"export", "a.runmeter"}).out, folder.read("a.csv"));
  EXPECT_EQ(show({"a.runmeter"})["cpu"]["seconds"], show()["cpu"]["seconds"]);
  for (const auto* command : {"export", "report"})
    EXPECT_THAT(runmeter({command, "-o", "a.runmeter"}).err, HasSubstr("is a recording"));
}

TEST_F(Phased, PromtoolReadsOurOpenMetrics) {
  if (run_to_end(shell("command -v promtool")).code != 0) GTEST_SKIP() << "promtool is not installed";
  write_synthetic_run(folder / "gpus", {.samples = 50, .gpus = 2});
  static_cast<void>(
      record(script(R"(runmeter phase metric 'a"\b' inf; runmeter phase count n 3)"), {"--name", "x\"\\"}));
  for (const auto* run : {"gpus", ""}) {
    const auto finished = run_to_end(script(format(R"(set -e; rm -rf db; runmeter export {} --format openmetrics -o om
      promtool tsdb create-blocks-from openmetrics om db >/dev/null; mkdir db/wal
      promtool tsdb dump db | wc -l; grep -vc '^#' om)",
                                                   run)),
                                     options());
    ASSERT_EQ(finished.code, 0) << finished.err;
    EXPECT_EQ(split(finished.out, '\n').at(0), split(finished.out, '\n').at(1));
  }
}

TEST_F(Phased, ALongExportStaysSmall) {
  write_synthetic_run(folder / "long", {.samples = 100'000});
  for (const auto* kind : {"csv", "jsonl", "trace"}) {
    const auto finished =
        run_to_end(script(format("ulimit -v 40000; runmeter export long --format {} -o /dev/null", kind)), options());
    EXPECT_EQ(finished.code, 0) << kind << finished.err;
  }
}

}  // namespace

}  // namespace runmeter
