#include <fcntl.h>
#include <grp.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/format.h"
#include "base/scan.h"
#include "end_to_end/fixture.h"

namespace runmeter {
namespace {

using testing::HasSubstr;
using Transparency = EndToEnd;

TEST_F(Transparency, TheExitStatusIsTheCommands) {
  EXPECT_EQ(wrap(shell("exit 7")).code, 7);
  EXPECT_EQ(show()["exit"]["code"], 7);
  EXPECT_EQ(wrap(shell("kill -TERM $$")).signal, SIGTERM);
  EXPECT_EQ(wrap(shell("kill -KILL $$")).signal, SIGKILL);
  auto exit = show()["exit"];
  EXPECT_EQ(exit["signal"], SIGKILL);
  EXPECT_NE(exit["oom_killed"], true);
}

TEST_F(Transparency, ACommandThatCannotRunIsAsInAShell) {
  const auto missing = wrap({"no-such-command"});
  EXPECT_EQ(missing.code, 127);
  EXPECT_EQ(missing.err, "runmeter: cannot run no-such-command: No such file or directory\n");
  folder.write("script", "echo without a first line\n");
  EXPECT_EQ(wrap({"./script"}).code, 126);
  chmod((folder / "script").c_str(), 0700);
  EXPECT_EQ(wrap({"./script"}).out, "without a first line\n");
}

TEST_F(Transparency, StreamsAndArgumentsPassUntouched) {
  Child child(wrapped(shell("cat; printf '<%s>' \"$@\" >&2") + Words{"sh", "", "[a,b]", "--", "--help"}, {"--quiet"}),
              options());
  child.type(std::string("a\0b", 3));
  child.hang_up();
  const auto finished = child.finish();
  EXPECT_EQ(finished.out, std::string("a\0b", 3));
  EXPECT_EQ(finished.err, "<><[a,b]><--><--help>");
  EXPECT_EQ(runmeter({"run", "-q", "echo", "--name", "--", "-q"}).out, "--name -- -q\n");
}

TEST_F(Transparency, DescriptorsSignalsLimitsAndEnvironmentAreInherited) {
  const ChildOptions unusual{.prepare = [] {
    dup2(STDOUT_FILENO, 7);
    close(STDIN_FILENO);
    std::signal(SIGCHLD, SIG_IGN);
    std::signal(SIGHUP, SIG_IGN);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR2);
    sigprocmask(SIG_BLOCK, &blocked, nullptr);
    const rlimit files{.rlim_cur = 100, .rlim_max = 500};
    setrlimit(RLIMIT_NOFILE, &files);
    umask(027);
  }};
  for (const Words& probe : {Words{"grep", "-E", "^(Sig[BI]|Umask|Cpus|Tracer|NoNew)", "/proc/self/status"},
                             Words{"cat", "/proc/self/limits", "/proc/self/cgroup"}, Words{"ls", "/proc/self/fd"},
                             Words{"env", "-u", "RUNMETER_RUN_ID", "-u", "RUNMETER_EVENTS", "-u", "CCACHE_STATSLOG"}}) {
    const auto wrapped_run = wrap(probe, {}, unusual);
    EXPECT_EQ(wrapped_run.code, 0);
    EXPECT_EQ(wrapped_run.out, run_to_end(probe, options(unusual)).out);
  }
}

TEST_F(Transparency, APipeClosesWhenTheCommandClosesIt) {
  Child child(wrapped(shell("exec >&-; read line; exit 3")), options());
  EXPECT_TRUE(child.await_end_of_output());
  child.type("\n");
  EXPECT_EQ(child.finish().code, 3);
}

TEST_F(Transparency, AClosedOrBrokenStandardErrorHarmsNeitherStatusNorRecording) {
  const auto broken = [] {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) _exit(97);
    close(ends[0]);
    dup2(ends[1], STDERR_FILENO);
  };
  for (const auto& prepare : std::vector<std::function<void()>>{broken, [] { close(STDERR_FILENO); }}) {
    EXPECT_EQ(wrap(shell("exit 5"), {}, {.prepare = prepare}).code, 5);
    EXPECT_EQ(show()["recording"]["damaged"], false);
  }
}

TEST_F(Transparency, WeEndWithTheCommandAndLeaveItsDaemonAlone) {
  Child child(wrapped(shell("sleep 100 & echo $!")), options());
  const auto finished = child.finish();
  EXPECT_EQ(finished.code, 0);
  EXPECT_THAT(read_file(format("/proc/{}/stat", trim(finished.out))).value_or(""),
              testing::ContainsRegex("\\) [SRD] "));
}

TEST_F(Transparency, AnUnwritableHomeCostsOneLine) {
  folder.write("home", "a file where the folder should be");
  const auto finished = wrap(shell("echo out; exit 4"), {"--quiet"});
  EXPECT_EQ(std::pair(finished.code, finished.out), std::pair(4, std::string("out\n")));
  EXPECT_THAT(finished.err, testing::MatchesRegex("runmeter: this run was not saved: .*: Not a directory\n"));
  EXPECT_EQ(count_lines(finished.err), 1);
}

TEST_F(Transparency, RunningOutOfSpaceCostsOneLineAndKeepsWhatWasWritten) {
  const auto finished = wrap(shell("sleep 1.5; exit 4"), {"--quiet"}, {.prepare = [] {
                               const rlimit size{.rlim_cur = 3500, .rlim_max = 3500};
                               setrlimit(RLIMIT_FSIZE, &size);
                             }});
  EXPECT_EQ(finished.code, 4);
  EXPECT_THAT(finished.err, HasSubstr("saved only in part"));
  EXPECT_EQ(count_lines(finished.err), 1);
  EXPECT_GE(show()["samples"], 1);
}

TEST_F(Transparency, AFileThatNeverAnswersDoesNotHoldTheJobOrItsStatus) {
  mkfifo((folder / "hung").c_str(), 0600);
  const auto finished = wrap(shell("echo ran; exit 6"), {}, {.environment = {"RUNMETER_CONFIG=hung"}});
  EXPECT_EQ(std::pair(finished.code, finished.out), std::pair(6, std::string("ran\n")));
  EXPECT_THAT(finished.err, HasSubstr("did not answer"));
}

TEST_F(Transparency, AFullStandardErrorDoesNotHoldTheExit) {
  const auto unread = [] {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0 || fcntl(ends[1], F_SETPIPE_SZ, 65536) < 0) _exit(97);
    dup2(ends[1], STDERR_FILENO);
    dup2(ends[0], 9);
  };
  Child child(wrapped(shell("head -c 65536 /dev/zero >&2; sleep 100 & exit 6")), options({.prepare = unread}));
  EXPECT_EQ(child.finish().code, 6);
}

TEST_F(Transparency, AnInheritedLockStaysHeld) {
  folder.write("lock", "");
  const auto path = folder / "lock";
  Child child(wrapped(shell("sleep 0.1; echo ready; read line")), options({.prepare = [&] {
                if (lockf(open(path.c_str(), O_RDWR), F_LOCK, 0) != 0) _exit(97);
              }}));
  ASSERT_TRUE(child.await("ready"));
  EXPECT_NE(lockf(File::open(path, O_RDWR).value().descriptor(), F_TLOCK, 0), 0);
}

TEST_F(Transparency, AHugeStackLimitDoesNotStopTheRecording) {
  ASSERT_EQ(
      run_to_end(shell(format("ulimit -s 900000 && ulimit -v 500000; exec {} run -- true", kRunmeter)), options()).code,
      0);
  EXPECT_EQ(show()["state"], "finished");
}

TEST_F(Transparency, Nested) {
  const auto finished =
      wrap(wrapped(shell(format("{} burn 300; exit 9", kWorkload)), {"--name", "inner"}), {"--name", "outer"});
  EXPECT_EQ(finished.code, 9);
  auto inner = show({"inner"});
  auto outer = show({"outer"});
  EXPECT_EQ(inner["parent_id"], outer["id"]);
  EXPECT_NEAR(inner["cpu"]["seconds"], 0.3, 0.02);
  EXPECT_NEAR(outer["cpu"]["seconds"], 0.3, 0.04);
}

TEST_F(Transparency, InAPidNamespaceAsPid1) {
  const Words unshare = {"unshare", "--user", "--map-root-user", "--pid", "--fork"};
  if (run_to_end(unshare + Words{"--mount-proc", "true"}).code != 0) GTEST_SKIP() << "cannot create namespaces here";
  const auto job = wrapped(shell(format("{} orphans 10 30; kill -TERM $$", kWorkload)));
  // Without its own /proc, the ids there are other processes'.
  for (const auto& proc : {Words{"--mount-proc"}, Words{}}) {
    EXPECT_EQ(run_to_end(unshare + proc + job, options()).code, 128 + SIGTERM);
    auto report = show();
    EXPECT_NEAR(report["cpu"]["seconds"], 0.31, 0.03);
    EXPECT_EQ(report["memory"]["mean_bytes"].is_null(), proc.empty());
  }
}

TEST_F(Transparency, Unprivileged) {
  if (geteuid() != 0) GTEST_SKIP() << "every other test is already unprivileged";
  const TempFolder open;
  chmod(open.path().c_str(), 0777);
  std::filesystem::copy(kRunmeter, open.path());
  std::filesystem::copy(kWorkload, open.path());
  const auto finished = run_to_end(shell("./runmeter run -o run -- ./workload mixed-workers 100 2 1000"),
                                   {.directory = open.path(), .prepare = [] {
                                      if (setgroups(0, nullptr) != 0 || setgid(65534) != 0 || setuid(65534) != 0)
                                        _exit(97);
                                    }});
  ASSERT_EQ(finished.code, 0) << finished.err;
  auto report = show({open / "run"});
  EXPECT_NEAR(report["memory"]["peak_bytes"].get<double>() / (1 << 20), 200, 10);
  EXPECT_TRUE(report["disk"]["write_bytes"].is_number());
}

}  // namespace
}  // namespace runmeter
