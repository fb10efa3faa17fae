#include <unistd.h>

#include <csignal>

#include "base/format.h"
#include "base/units.h"
#include "collect/cgroup.h"
#include "end_to_end/fixture.h"

namespace runmeter {
namespace {

using testing::HasSubstr;

class Attach : public EndToEnd {
 public:
  void await_recording() const {
    ASSERT_TRUE(eventually([&] { return show()["state"] == "running"; }));
  }
};

TEST_F(Attach, AProcessIsCountedFromNowUntilItEnds) {
  Child job(shell(format("{0} burn 300; echo ready; read line; {0} children 10 30; sleep 0.3; true", kWorkload)));
  ASSERT_TRUE(job.await("ready"));
  Child recorder({kRunmeter, "attach", std::to_string(job.pid())}, options());
  await_recording();
  job.type("\n");
  EXPECT_EQ(recorder.finish().code, 0);
  auto report = show();
  EXPECT_EQ(std::tuple(report["name"], report["state"], report["exit"]["code"]), std::tuple("sh", "finished", nullptr));
  EXPECT_NEAR(report["cpu"]["seconds"], 0.3, 0.04);
  EXPECT_TRUE(report["lower_bounds"].contains("cpu.seconds"));
}

TEST_F(Attach, InterruptingEndsTheRecordingAndNotTheProcess) {
  Child job(shell("read line; exit 5"));
  Child recorder({kRunmeter, "attach", "--pid", std::to_string(job.pid())}, options());
  await_recording();
  kill(recorder.pid(), SIGINT);
  EXPECT_THAT(recorder.finish().err, HasSubstr("was recorded for"));
  job.type("\n");
  EXPECT_EQ(job.finish().code, 5);
}

TEST_F(Attach, TheWholeHostOrACgroupIncludesWhatRunsThere) {
  const auto own = Cgroup::of_process(parse_mountinfo(read_file("/proc/self/mountinfo").value()),
                                      read_file("/proc/self/cgroup").value())
                       .folder_for("cpuacct");
  if (!own) GTEST_SKIP() << "no cgroup is mounted";
  for (const auto& subject : {Words{"--host"}, Words{"--cgroup", own->path}}) {
    Child recorder(Words{kRunmeter, "attach"} + subject, options());
    await_recording();
    ASSERT_EQ(run_to_end({kWorkload, "named", "marker", "400"}).code, 0);
    kill(recorder.pid(), SIGTERM);
    ASSERT_EQ(recorder.finish().code, 0);
    auto report = show();
    EXPECT_GT(report["cpu"]["seconds"], 0.3) << subject[0];
    EXPECT_GT(report["memory"]["peak_bytes"], kMiB);
    EXPECT_THAT(report["programs"].dump(), HasSubstr("marker"));
  }
}

TEST_F(Attach, ADurationEndsIt) {
  ASSERT_EQ(runmeter({"attach", "--host", "--duration", "300ms"}).code, 0);
  EXPECT_GE(show({"host"})["duration_s"], 0.3);
}

TEST_F(Attach, NothingToAttachToIsAClearError) {
  EXPECT_EQ(runmeter({"attach", "99999999"}).err, "runmeter: there is no process 99999999\n");
  EXPECT_THAT(runmeter({"attach", "--cgroup", "/no/such"}).err, HasSubstr("no cgroup '/no/such'"));
  EXPECT_THAT(runmeter({"attach"}).err, HasSubstr("a PID, --cgroup PATH or --host"));
  EXPECT_TRUE(show().is_null());
}

}  // namespace
}  // namespace runmeter
