#include <unistd.h>

#include <csignal>

#include "base/format.h"
#include "base/scan.h"
#include "collect/parse_process.h"
#include "end_to_end/fixture.h"

namespace runmeter {
namespace {

using Signals = EndToEnd;

Words counter(int signal) { return {kWorkload, "count-signals", std::to_string(signal), "300"}; }

char state_of(pid_t pid) {
  return parse_process_stat(read_file(format("/proc/{}/stat", pid)).value_or("")).value_or(ProcessStat{}).state;
}

TEST_F(Signals, CtrlCArrivesOnce) {
  Child child(wrapped(counter(SIGINT)), options({.terminal = true}));
  ASSERT_TRUE(child.await("ready"));
  child.type("\x03");
  EXPECT_TRUE(child.await("count=1\r"));
  EXPECT_EQ(child.finish().code, 0);
}

TEST_F(Signals, ASignalArrivesOnceWhetherSentToUsOrToTheGroup) {
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGRTMIN + 1}) {
    for (const int sign : {1, -1}) {
      Child child(wrapped(counter(signal)), options());
      ASSERT_TRUE(child.await("ready"));
      kill(sign * child.pid(), signal);
      EXPECT_EQ(child.finish().out, "ready\ncount=1\n") << signal << (sign < 0 ? " to the group" : " to us");
    }
  }
}

TEST_F(Signals, ACommandThatLeftTheGroupStillGetsTheGroupsSignal) {
  Child child(wrapped(Words{"setsid"} + counter(SIGTERM)), options());
  ASSERT_TRUE(child.await("ready"));
  kill(-child.pid(), SIGTERM);
  EXPECT_EQ(child.finish().out, "ready\ncount=1\n");
}

TEST_F(Signals, AScriptedStopStillLeavesAReport) {
  Child child(wrapped(shell("echo ready; sleep 100 | cat")), options());
  ASSERT_TRUE(child.await("ready"));
  kill(child.pid(), SIGTERM);
  const auto finished = child.finish();
  EXPECT_EQ(finished.signal, SIGTERM);
  EXPECT_THAT(finished.err, testing::HasSubstr("was ended by SIGTERM"));
  EXPECT_EQ(show()["state"], "finished");
}

TEST_F(Signals, AReadinessSignalToTheParentIsNotSentBack) {
  EXPECT_EQ(wrap(shell("kill -USR1 $PPID; sleep 0.2")).code, 0);
}

TEST_F(Signals, CtrlZAndFgWorkUnderAShell) {
  Child terminal({"bash", "--norc", "-i"},
                 options({.environment = {"PS1=prompt>", "HISTFILE=/dev/null"}, .terminal = true}));
  terminal.type(format("{} run -- sh -c 'echo re$0; read line; echo got-$line; exit 3' ady\n", kRunmeter));
  ASSERT_TRUE(terminal.await("ready"));
  terminal.type("\x1a");
  ASSERT_TRUE(terminal.await("Stopped"));
  ASSERT_TRUE(terminal.await("prompt>"));
  terminal.type("fg\n");
  ASSERT_TRUE(terminal.await("ady"));
  terminal.type("this\n");
  ASSERT_TRUE(terminal.await("got-this"));
  ASSERT_TRUE(terminal.await("prompt>"));
  terminal.type("exit\n");
  EXPECT_EQ(terminal.finish().code, 3);
}

TEST_F(Signals, AWrappedShellHasJobControl) {
  Child terminal(wrapped({"bash", "--norc", "-i"}),
                 options({.environment = {"PS1=prompt>", "HISTFILE=/dev/null"}, .terminal = true}));
  terminal.type("sh -c 'echo re$0; exec sleep 100' ady\n");
  ASSERT_TRUE(terminal.await("ready"));
  terminal.type("\x1a");
  ASSERT_TRUE(terminal.await("Stopped"));
  terminal.type("kill -9 %1; wait; sleep 0.1; exit 4\nexit 4\n");
  EXPECT_EQ(terminal.finish().code, 4);
}

TEST_F(Signals, ACommandThatStartsItsOwnGroupKeepsTheTerminal) {
  Child terminal({"bash", "--norc", "-i"},
                 options({.environment = {"PS1=prompt>", "HISTFILE=/dev/null"}, .terminal = true}));
  terminal.type(format("{} run -- timeout 60 sh -c 'while read line; do echo got-$line; done' ok\none\n", kRunmeter));
  ASSERT_TRUE(terminal.await("got-one"));
  terminal.type("\x1a");
  ASSERT_TRUE(terminal.await("Stopped"));
  terminal.type(" fg\ntwo\n");  // The inner shell may still read one byte before it stops.
  ASSERT_TRUE(terminal.await("got-two"));
  terminal.type("\x03");
  ASSERT_TRUE(terminal.await("SIGINT"));
  terminal.type("exit 4\n");
  EXPECT_EQ(terminal.finish().code, 4);
}

TEST_F(Signals, WeStopWithTheCommandAndGoOnWhenItAloneIsContinued) {
  Child child(wrapped(shell("echo $$ >pid; kill -STOP $$; exit 8")), options());
  ASSERT_TRUE(eventually([&] { return state_of(child.pid()) == 'T'; }));
  kill(std::stoi(folder.read("pid")), SIGCONT);
  EXPECT_EQ(child.finish().code, 8);
}

TEST_F(Signals, AHangUpReachesTheCommandOfASessionLeader) {
  Child child(wrapped(shell("echo ready; exec sleep 100")), options({.terminal = true}));
  ASSERT_TRUE(child.await("ready"));
  child.close_terminal();
  EXPECT_EQ(child.finish().signal, SIGHUP);
}

TEST_F(Signals, AThousandStartsAsSessionLeaderGetNoStraySignal) {
  for (int start = 0; start < 1000; ++start)
    ASSERT_EQ(wrap({"true"}, {"-q", "-o", "/dev/null"}, {.terminal = true}).code, 0);
}

TEST_F(Signals, AfterKill9TheRunIsLostTheJobGoesOnAndNothingOfOursStays) {
  Child child(wrapped(shell("read line; echo survived")), options());
  ASSERT_TRUE(eventually([&] { return show()["samples"] >= 5; }));
  auto before = show();
  EXPECT_EQ(before["state"], "running");
  const auto children = read_file(format("/proc/{0}/task/{0}/children", child.pid())).value_or("");
  kill(child.pid(), SIGKILL);
  ASSERT_TRUE(eventually([&] { return show()["state"] == "lost"; }));
  EXPECT_GE(show()["samples"], before["samples"]);
  child.type("\n");
  EXPECT_TRUE(child.await("survived"));
  for (const auto pid : split(trim(children), ' ')) {
    EXPECT_TRUE(eventually([&] { return state_of(std::stoi(std::string(pid))) != 'S'; }));
  }
}

}  // namespace
}  // namespace runmeter
