#include <sched.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "base/escape.h"
#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "end_to_end/fixture.h"

namespace runmeter {
namespace {

using testing::HasSubstr;
using testing::Not;
using Commands = EndToEnd;
namespace fs = std::filesystem;

TEST_F(Commands, TheSummaryFollowsTheTerminal) {
  const Words job = {kWorkload, "burn", "300"};
  const auto piped = wrap(job, {}, {.environment = {"COLUMNS=60"}});
  EXPECT_EQ(piped.out, "");
  EXPECT_THAT(piped.err, testing::AllOf(HasSubstr("workload finished in"), HasSubstr("██"), HasSubstr("Recording took"),
                                        Not(HasSubstr("\x1b"))));
  for (const auto line : split(piped.err, '\n')) EXPECT_LE(display_width(line), 60);
  EXPECT_THAT(wrap(job, {}, {.terminal = true}).out, HasSubstr("\x1b[1m"));
  EXPECT_THAT(wrap(job, {}, {.environment = {"NO_COLOR=1"}, .terminal = true}).out, Not(HasSubstr("\x1b")));
}

TEST_F(Commands, FlagsReachTheReport) {
  auto report = record({"true"}, {"--name", "n", "--project=p", "--label", "a=1", "--label", "b=x=y", "--label", "a=2",
                                  "--interval", "5", "--request", "cpu=0.5,memory=64M"});
  EXPECT_EQ(std::tuple(report["name"], report["project"], report["interval_s"]), std::tuple("n", "p", 5));
  EXPECT_EQ(report["labels"], Json({{"a", "2"}, {"b", "x=y"}}));
  EXPECT_EQ(report["cpu"]["limit_cores"], 0.5);
  EXPECT_EQ(report["memory"]["limit_bytes"], 64 * kMiB);
  EXPECT_EQ(report["server"]["vcpus"], sysconf(_SC_NPROCESSORS_ONLN));
  EXPECT_THAT(runmeter({"show", "--markdown"}).out, HasSubstr("### n finished in"));
}

TEST_F(Commands, AffinityIsALimit) {
  ASSERT_EQ(run_to_end(Words{"taskset", "-c", std::to_string(sched_getcpu())} + wrapped({"true"}), options()).code, 0);
  EXPECT_LE(show()["cpu"]["limit_cores"], 1);
}

TEST_F(Commands, AFlagWinsOverAVariableAndThatOverTheFile) {
  folder.write("config/runmeter/config.toml", "project = 'file'\n");
  const auto project = [&](const Words& flags, const Words& variables) {
    EXPECT_EQ(wrap({"true"}, flags, {.environment = Words{"XDG_CONFIG_HOME=" + folder / "config"} + variables}).code,
              0);
    return show()["project"];
  };
  EXPECT_EQ(project({}, {}), "file");
  EXPECT_EQ(project({}, {"RUNMETER_PROJECT=variable"}), "variable");
  EXPECT_EQ(project({"--project", "flag"}, {"RUNMETER_PROJECT=variable"}), "flag");
}

TEST_F(Commands, BadFlagsAreNamedAndRunNothing) {
  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{"--interval", "61"}, "--interval: '61' is not an interval from 0.1 to 60"},
      {{"--request", "ram=1G"}, "unknown resource 'ram'"},
      {{"--label", "x"}, "'x' is not KEY=VALUE"},
      {{"--nmae", "x"}, "unknown option --nmae"}};
  for (const auto& [flags, message] : mistakes) {
    const auto finished = wrap({"echo", "ran"}, flags);
    EXPECT_EQ(std::pair(finished.code, finished.out), std::pair(125, std::string()));
    EXPECT_THAT(finished.err, HasSubstr(message));
  }
  EXPECT_THAT(runmeter({"run"}).err, HasSubstr("no command given"));
  EXPECT_EQ(runmeter({"shwo"}).code, 2);
}

TEST_F(Commands, SecretsStayOutAndFilesArePrivate) {
  ASSERT_EQ(wrap({"true", "hunter2"}, {}, {.environment = {"TOKEN=hunter2"}, .prepare = [] { umask(0); }}).code, 0);
  int files = 0;
  for (const auto& entry : fs::recursive_directory_iterator(folder.path())) {
    EXPECT_EQ(entry.status().permissions() & (fs::perms::group_all | fs::perms::others_all), fs::perms::none) << entry;
    EXPECT_THAT(read_file(entry.path()).value_or(""), Not(HasSubstr("hunter2")));
    files += entry.is_regular_file() ? 1 : 0;
  }
  EXPECT_GT(files, 0);
  EXPECT_EQ(record({"true", "hunter2"}, {"--record-args"})["command"], Json({"true", "hunter2"}));
}

TEST_F(Commands, ListIsNewestFirstAndFilters) {
  EXPECT_EQ(Json::parse(runmeter({"list", "--json"}).out), Json({{"jobs", Json::array()}}));
  for (const auto* name : {"a", "b", "a"}) ASSERT_EQ(wrap({"true"}, {"--name", name}).code, 0);
  const auto names = [&](const Words& flags) {
    auto listed = Json::parse(runmeter(Words{"list", "--json"} + flags).out);
    std::string all;
    for (const auto& job : listed["jobs"]) all += job["name"].get<std::string>();
    return all;
  };
  EXPECT_EQ(names({"--limit", "2"}), "ab");
  EXPECT_EQ(names({"--name", "a"}), "aa");
  EXPECT_EQ(names({"--project", "other"}), "");
  EXPECT_EQ(count_lines(runmeter({"list"}).out), 4);
}

TEST_F(Commands, ARunNamedAfterItsScriptIsNotTheScript) {
  folder.write("job.sh", "true\n");
  ASSERT_EQ(wrap({"sh", "job.sh"}).code, 0);
  EXPECT_EQ(show({"job.sh"})["name"], "job.sh");
}

TEST_F(Commands, AnOutputFileReplacesOnlyARecording) {
  const auto first = record({"true"}, {"-o", "out"});
  EXPECT_EQ(show({"out"})["id"], first["id"]);
  const auto second = record({"true"}, {"-o", "out"});
  EXPECT_EQ(show({"out"})["id"], second["id"]);

  folder.write("thesis.txt", "the only copy of it, four years in the making");
  EXPECT_THAT(wrap({"true"}, {"-o", "thesis.txt", "--name", "diverted"}).err, HasSubstr("is not a recording"));
  EXPECT_THAT(folder.read("thesis.txt"), HasSubstr("only copy"));
  EXPECT_EQ(show()["name"], "diverted");
  EXPECT_EQ(runmeter({"show", "thesis.txt"}).err, "runmeter: thesis.txt: not a runmeter recording\n");
}

TEST_F(Commands, AnOutputFileThatIsTheJobsStreamIsRefused) {
  EXPECT_EQ(run_to_end(shell(format("{} run -o log -- echo hello >log", kRunmeter)), options()).code, 125);
}

TEST_F(Commands, ARecordingThatTheJobDeletesIsRescued) {
  folder.write("out/keep", "");
  EXPECT_THAT(wrap(shell("sleep 0.3; rm -r out"), {"-o", "out/run"}).err, HasSubstr("went to the history instead"));
  EXPECT_EQ(show()["recording"]["pruned"], false);
  EXPECT_EQ(record(shell("sleep 0.3; rm -r home"), {"--name", "tidy"})["name"], "tidy");
}

TEST_F(Commands, ARunWithAnOutputFileIsInTheHistoryWhileItRunsAndWhenLost) {
  const Child job(wrapped(shell("read line"), {"-o", "out", "--project", "p"}), options());
  ASSERT_TRUE(eventually([&] { return show()["state"] == "running"; }));
  ASSERT_EQ(wrap({"true"}, {"--project", "p"}).code, 0);
  Child watcher({kRunmeter, "watch", "--project", "p", "--json"}, options());
  ASSERT_TRUE(watcher.await(R"("state":"running")"));
  kill(job.pid(), SIGKILL);
  EXPECT_TRUE(watcher.await(R"("state":"lost")"));
  ASSERT_EQ(wrap({"true"}, {"-o", "out"}).code, 0);
  EXPECT_EQ(Json::parse(runmeter({"list", "--json"}).out)["jobs"].size(), 2);
}

TEST_F(Commands, KilledRunsCountTowardTheLimit) {
  ASSERT_EQ(wrap({"true"}).code, 0);
  for (int run = 0; run < 6; ++run) ASSERT_EQ(wrap(shell("sleep 0.2; kill -9 $PPID")).signal, SIGKILL);
  EXPECT_THAT(wrap({"true"}, {}, {.environment = {"RUNMETER_HISTORY_LIMIT=20K"}}).err, HasSubstr("passed its limit"));
}

TEST_F(Commands, ACutRecordingShowsWhatIsWholeAndSaysSo) {
  ASSERT_EQ(wrap({"sleep", "0.5"}, {"-o", "out"}).code, 0);
  fs::resize_file(folder / "out", fs::file_size(folder / "out") - 3);
  EXPECT_THAT(runmeter({"show", "out"}).out, testing::AllOf(HasSubstr("was lost after"), HasSubstr("cut short")));
  EXPECT_GE(show({"out"})["samples"], 3);
}

TEST_F(Commands, PastTheLimitOldRunsKeepTheirSummaryAndTheUserIsTold) {
  const auto oldest = record({kWorkload, "burn", "50"}, {"--name", "oldest"});
  std::string told;
  for (int run = 0; run < 5; ++run) told += wrap({"true"}, {"-q"}, {.environment = {"RUNMETER_HISTORY_LIMIT=16K"}}).err;
  EXPECT_THAT(told, HasSubstr("the history passed its limit of 16.0 KiB"));
  auto kept = show({"oldest"});
  EXPECT_EQ(kept["recording"]["pruned"], true);
  EXPECT_EQ(kept["cpu"], oldest["cpu"]);
  EXPECT_EQ(show()["recording"]["pruned"], false);
}

TEST_F(Commands, ConcurrentRunsAreAllKept) {
  const auto script = format("for n in $(seq 40); do {} run -q -- true & done; wait", kRunmeter);
  EXPECT_EQ(run_to_end(shell(script), options()).err, "");
  EXPECT_EQ(Json::parse(runmeter({"list", "--json", "--limit", "99"}).out)["jobs"].size(), 40);
}

TEST_F(Commands, WatchFollowsTheRunningJobToItsEnd) {
  const Child job(wrapped(shell("read line"), {"--name", "live"}), options());
  ASSERT_TRUE(eventually([&] { return show()["state"] == "running"; }));
  ASSERT_EQ(wrap({"true"}).code, 0);
  Child lines({kRunmeter, "watch", "--json"}, options());
  Child screen({kRunmeter, "watch"}, options({.terminal = true}));
  ASSERT_TRUE(lines.await(R"("state":"running")"));
  ASSERT_TRUE(screen.await("live has been running for"));
  job.type("\n");
  EXPECT_TRUE(lines.await(R"("state":"finished")"));
  EXPECT_TRUE(screen.await("live finished in"));
  EXPECT_EQ(screen.finish().code, 0);
}

TEST_F(Commands, TheRecorderIsSmallAndNeedsOnlyGlibc) {
  EXPECT_LT(record({"sleep", "1"})["recorder"]["peak_bytes"], 4 * kMiB);
  const auto libraries = run_to_end({"ldd", kRunmeter}).out;
  EXPECT_THAT(split(libraries, '\n'), testing::Each(testing::ContainsRegex("vdso|ld-linux|lib[cm]\\.so")));
}

}  // namespace
}  // namespace runmeter
