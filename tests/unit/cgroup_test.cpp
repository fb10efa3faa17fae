#include <gmock/gmock.h>

#include "base/format.h"
#include "collect/cgroup_limits.h"
#include "collect/cgroup_usage.h"
#include "unit/fake_machine.h"

namespace runmeter {
namespace {

using enum Metric;

struct CgroupTest : testing::Test, FakeMachine {
  std::vector<Mount> v2 = parse_mountinfo("1 0 0:1 / /cg rw - cgroup2 cgroup2 rw\n");
  std::vector<Mount> v1 = parse_mountinfo(
      "1 0 0:1 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n2 0 0:2 / /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
      "3 0 0:3 /docker/abc /cg/memory rw - cgroup cgroup rw,memory\n4 0 0:4 / /cg/unified rw - cgroup2 cgroup2 rw\n");
};

TEST_F(CgroupTest, V2LimitsAreTheTightestOverAncestors) {
  files.write("cg/pod/job/memory.max", "max\n");
  files.write("cg/pod/memory.max", "1073741824\n");
  files.write("cg/memory.max", "4294967296\n");
  files.write("cg/pod/memory.current", "5000\n");
  files.write("cg/pod/job/cpu.max", "400000 100000\n");
  files.write("cg/pod/cpu.max", "150000 100000\n");
  files.write("cg/cpu.max", "max 100000\n");
  files.write("cg/pod/cpu.stat", "nr_periods 10\nnr_throttled 1\nthrottled_usec 500\n");
  files.write("cg/pod/cpuset.cpus.effective", "0-3\n");
  const auto cgroup = Cgroup::of_process(v2, "0::/pod/job\n");
  CgroupLimits source(root(), cgroup);
  EXPECT_EQ(source.limits().memory_bytes, kGiB);
  EXPECT_EQ(source.limits().quota_cores, 1.5);
  EXPECT_EQ(count_cpuset(root(), cgroup), 4);
  sample(source);
  files.write("cg/pod/cpu.stat", "nr_periods 30\nnr_throttled 6\nthrottled_usec 2500\n");
  sample(source);
  EXPECT_EQ(value(cgroup_throttled_periods), 5);
  EXPECT_EQ(value(cgroup_throttled), 2000);
  EXPECT_EQ(value(cgroup_memory_charged), 5000);
}

TEST_F(CgroupTest, V1InAContainerThatSeesOnlyItsOwnPart) {
  files.write("cg/memory/step/memory.limit_in_bytes", "9223372036854771712\n");
  files.write("cg/cpu/job/cpu.cfs_quota_us", "50000\n");
  files.write("cg/cpu/job/cpu.cfs_period_us", "100000\n");
  files.write("cg/cpu/cpu.cfs_quota_us", "-1\n");
  const auto cgroup = Cgroup::of_process(v1, "3:memory:/docker/abc/step\n2:cpu,cpuacct:/job\n1:cpuset:/\n0::/\n");
  EXPECT_TRUE(CgroupLimits(root(), cgroup).limits() == Limits{.quota_cores = 0.5});
  files.write("cg/memory/memory.limit_in_bytes", "268435456\n");
  EXPECT_EQ(CgroupLimits(root(), cgroup).limits().memory_bytes, 256 * kMiB);
}

TEST_F(CgroupTest, AnOomKillOutlivesTheCgroup) {
  files.write("cg/job/memory.events", "oom 3\noom_kill 3\noom_group_kill 0\n");
  CgroupLimits source(root(), Cgroup::of_process(v2, "0::/job/leaf\n"));
  sample(source);
  EXPECT_EQ(value(cgroup_oom_kills), 0);
  files.write("cg/job/memory.events", "oom 4\noom_kill 4\n");
  sample(source);
  EXPECT_EQ(value(cgroup_oom_kills), 1);
  files.write("cg/job/memory.events", "");
  sample(source);
  EXPECT_EQ(value(cgroup_oom_kills), std::nullopt);
  EXPECT_TRUE(run.events == (std::vector<Event>{{Event::Type::oom_kill, kSecond, 1}}));
}

TEST_F(CgroupTest, V2UsageKeepsCacheApartAndCountsAVolumeOnce) {
  files.write("cg/job/cgroup.procs", "7\n");
  files.write("cg/job/step/cgroup.procs", "8\n9\n");
  files.write("cg/job/memory.stat",
              format("anon {}\nfile {}\nshmem {}\npagetables 4096\n", 200 * kMiB, 4 * kGiB, 512 * kMiB));
  files.write("cg/job/cpu.stat", "usage_usec 1000\nsystem_usec 10\n");
  files.write("cg/job/io.stat", "");
  files.write("sys/dev/block/253:0/slaves/sda1", "");
  const auto cgroup = Cgroup::named(root(), v2, "/cg/job/").value();
  EXPECT_THAT(cgroup.list_processes(root()), testing::UnorderedElementsAre(7, 8, 9));
  CgroupUsage source(root(), cgroup);
  sample(source);
  files.write("cg/job/cpu.stat", "usage_usec 3000\nsystem_usec 10\n");
  files.write("cg/job/io.stat", "253:0 rbytes=1 wbytes=700 rios=1\n8:0 rbytes=1 wbytes=700 rios=1\n");
  sample(source);
  EXPECT_EQ(value(memory_used), (712 * kMiB) + 4096);
  EXPECT_EQ(value(memory_cache), (4 * kGiB) - (512 * kMiB));
  EXPECT_EQ(value(cpu_total), 2000);
  EXPECT_EQ(value(disk_write), 700);
}

TEST_F(CgroupTest, V1UsageSpansItsHierarchies) {
  for (const auto* folder : {"cg/cpu/docker/abc", "cg/memory"}) files.write(format("{}/cgroup.procs", folder), "");
  files.write("cg/cpu/docker/abc/cpuacct.usage", "1000000\n");
  files.write("cg/memory/memory.stat", "rss 1\ntotal_rss 300\ntotal_cache 1000\ntotal_shmem 100\ntotal_swap 7\n");
  CgroupUsage source(root(), Cgroup::named(root(), v1, "docker/abc").value());
  sample(source);
  files.write("cg/cpu/docker/abc/cpuacct.usage", "5000000\n");
  sample(source);
  EXPECT_EQ(std::tuple(value(cpu_total), value(memory_used), value(memory_swap)), std::tuple(4000, 400, 7));
  EXPECT_FALSE(source.counts_disk());
  EXPECT_EQ(Cgroup::named(root(), v1, "/nope").error().message, "no cgroup '/nope' is mounted here");
}

}  // namespace
}  // namespace runmeter
