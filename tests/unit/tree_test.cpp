#include <gmock/gmock.h>

#include "base/format.h"
#include "collect/tree_source.h"
#include "unit/fake_machine.h"
#include "unit/property.h"

namespace runmeter {
namespace {

using enum Metric;
using testing::HasSubstr;

constexpr pid_t kRecorder = 9;
constexpr pid_t kCommand = 10;

struct Job : FakeMachine {
  Reaper reaper{system(), {}};
  TreeSource tree{system(), {.ancestor = kCommand, .reaper = &reaper, .own_pid = kRecorder}, {}};
  FakeProcess command{.pid = kCommand, .parent = kRecorder};

  Job() { put(command); }
  std::optional<int64_t> next(Metric metric) {
    sample(tree);
    return value(metric);
  }
  void wait_for(FakeProcess& parent, const FakeProcess& child) {
    parent.children_cpu_us += child.cpu_us + child.children_cpu_us;
    parent.children_faults += child.faults + child.children_faults;
    parent.written += child.written;
    put(parent);
    remove(child.pid);
  }
  void put_rollup(pid_t pid, int64_t anonymous, int64_t proportional) const {
    files.write(format("proc/{}/smaps_rollup", pid),
                format("Pss: {1} kB\nPss_Anon: {1} kB\nAnonymous: {0} kB\nShared_Dirty: {0} kB\n", anonymous / kKiB,
                       proportional / kKiB));
  }
};

struct TreeTest : testing::Test, Job {};

TEST(ParseProcess, ANameMayLookLikeTheRestOfTheLine) {
  const auto stat = parse_process_stat("5 (a) Z 7\n(b) S 4 1 1 0 -1 64 1 2 3 4 5 6 7 8 20 0 3 0 900 1 2");
  ASSERT_TRUE(stat);
  EXPECT_EQ(std::tuple(stat->name, stat->state, stat->parent, stat->start_tick), std::tuple("a) Z 7\n(b", 'S', 4, 900));
  EXPECT_FALSE(parse_process_stat("5 (cut) S 4"));
}

TEST(ParseProcess, OldKernelsDoNotSplitTheirSizes) {
  EXPECT_EQ(parse_footprint("Name: x\nVmRSS: 8 kB\n").value().anonymous, 8 * kKiB);
  const auto rollup = parse_rollup("Pss: 300 kB\nAnonymous: 800 kB\n", {.file = 100 * kKiB});
  EXPECT_EQ(rollup.value().proportional_anonymous, 200 * kKiB);
}

TEST_F(TreeTest, AnIdleParentsWorkersCountAndStrangersDoNot) {
  for (pid_t pid = 11; pid <= 14; ++pid) put({.pid = pid, .parent = kCommand, .cpu_us = kSecond});
  put({.pid = 15, .parent = 1, .cpu_us = 99 * kSecond});
  EXPECT_EQ(next(cpu_total), 4 * kSecond);
  EXPECT_EQ(value(processes), 5);
}

TEST_F(TreeTest, AChildWithALowerIdThanItsParentIsFound) {
  put({.pid = 3, .parent = 4, .cpu_us = kSecond});
  put({.pid = 4, .parent = kCommand});
  EXPECT_EQ(next(cpu_total), kSecond);
}

TEST_F(TreeTest, OnlyNewIdsAreTriedAndAnUnfinishedForkGetsASecondTry) {
  files.write("proc/loadavg", "0 0 0 1/9 12\n");
  put({.pid = 11, .parent = kCommand, .cpu_us = kSecond});
  put({.pid = 500, .parent = kCommand, .cpu_us = 99 * kSecond});
  EXPECT_EQ(next(cpu_total), kSecond);
  put({.pid = 12, .parent = kCommand, .cpu_us = kSecond});
  EXPECT_EQ(next(cpu_total), 2 * kSecond);
  files.write("proc/loadavg", "0 0 0 1/9 5\n");  // wrapped around
  EXPECT_EQ(next(cpu_total), 101 * kSecond);
}

TEST_F(TreeTest, AReusedIdIsAnotherProcess) {
  put({.pid = 500, .parent = kCommand, .cpu_us = 90 * kSecond});
  EXPECT_EQ(next(cpu_total), 90 * kSecond);
  put({.pid = 500, .parent = 1, .start_tick = 900, .cpu_us = kSecond});
  EXPECT_EQ(next(cpu_total), 90 * kSecond);
  EXPECT_EQ(value(processes), 1);
  command.cpu_us = kSecond;
  put(command);
  EXPECT_EQ(next(cpu_total), 91 * kSecond);
  EXPECT_NE(reason(Caveat::Type::lower_bound, cpu_total), "");
}

TEST_F(TreeTest, AChildThatIsWaitedForMakesNoSpike) {
  FakeProcess child{.pid = 11, .parent = kCommand, .cpu_us = 59 * kSecond, .written = kMiB};
  put(child);
  EXPECT_EQ(next(cpu_total), 59 * kSecond);
  child.cpu_us += kSecond;
  wait_for(command, child);
  EXPECT_EQ(next(cpu_total), 60 * kSecond);
  EXPECT_EQ(value(disk_write), kMiB);
  EXPECT_EQ(reason(Caveat::Type::lower_bound, cpu_total), "");
}

TEST_F(TreeTest, AChildThatIsWaitedForBetweenTwoReadsIsNotMissed) {
  FakeProcess child{.pid = 11, .parent = kCommand, .cpu_us = kSecond};
  put(child);
  next(cpu_total);
  child.cpu_us = 2 * kSecond;
  clock.before_process_read = [&](pid_t pid) {
    if (pid == child.pid && clock.process_cpu.contains(pid)) wait_for(command, child);
  };
  EXPECT_EQ(next(cpu_total), 2 * kSecond);
}

TEST_F(TreeTest, AnOrphanKeepsItsExactTotalAndItsName) {
  put({.pid = 11, .parent = kRecorder, .name = "daemon", .cpu_us = kSecond});
  next(cpu_total);
  remove(11);
  reaper.add({.pid = 11,
              .stat = ProcessStat{.name = "daemon"},
              .own_cpu_us = 1'234'567,
              .totals = {.cpu_us = 1'234'567, .minor_faults = 100}});
  EXPECT_EQ(next(cpu_total), 1'234'567);
  EXPECT_TRUE(run.programs.at(1) == (Program{"daemon", 1'234'567, kMiB, 1}));
}

TEST(Tree, TotalsAreRightWhoeverIsBornOrWaitedForAndWhen) {
  expect_property([] {
    Job job;
    std::vector<FakeProcess> live = {job.command};
    int64_t truth_us = 0;
    pid_t last_pid = kCommand;
    for (const auto action : *rc::gen::resize(30, rc::gen::arbitrary<std::vector<uint16_t>>())) {
      const size_t index = action / 4U % live.size();
      const pid_t pid = live[index].pid;
      if (action % 4 == 0) {
        job.put(live.emplace_back(FakeProcess{.pid = ++last_pid, .parent = pid}));
      } else if (action % 4 == 1) {
        live[index].cpu_us += kSecond;
        truth_us += kSecond;
        job.put(live[index]);
      } else if (action % 4 == 2 && index > 0 && std::ranges::count(live, pid, &FakeProcess::parent) == 0) {
        auto& parent = *std::ranges::find(live, live[index].parent, &FakeProcess::pid);
        parent.cpu_us += 10;
        truth_us += 10;
        job.wait_for(parent, live[index]);
        live.erase(live.begin() + static_cast<ptrdiff_t>(index));
      } else {
        const int64_t short_by_us = truth_us - job.next(cpu_total).value();
        RC_ASSERT(short_by_us >= 0 && short_by_us < kTickUs);
      }
    }
  });
}

TEST_F(TreeTest, InACrowdThatBarelyRunsCpuIsStillExactAtEverySample) {
  for (int64_t round = 1; round <= 3; ++round) {
    for (pid_t pid = 11; pid <= 60; ++pid)
      put({.pid = pid, .parent = kCommand, .cpu_us = round * 100, .written = round});
    EXPECT_EQ(next(cpu_total), round * 5000);
  }
  sample(tree, Moment::last);
  EXPECT_EQ(value(disk_write), 150);
}

TEST_F(TreeTest, ProcessesWithMissingFilesStopNothing) {
  command.anonymous = 64 * kMiB;
  put(command);
  put({.pid = 11, .parent = kCommand});
  files.remove("proc/11/stat");
  put({.pid = 12, .parent = kCommand, .cpu_us = kSecond, .anonymous = 64 * kMiB, .forked_only = true});
  files.remove("proc/12/io");
  sample(tree, Moment::last);
  EXPECT_EQ(value(cpu_total), kSecond);
  EXPECT_EQ(value(memory_peak), 64 * kMiB);
  EXPECT_THAT(reason(Caveat::Type::lower_bound, memory_used), HasSubstr("smaps_rollup"));
  EXPECT_THAT(reason(Caveat::Type::lower_bound, disk_write), HasSubstr("12/io: No such file"));
}

TEST_F(TreeTest, AttachingCountsFromNowAndSaysWhatItCannotRead) {
  FakeProcess old{.pid = 50, .name = "old", .cpu_us = 500 * kSecond, .high_water = 9 * kGiB};
  put(old);
  files.remove("proc/50/io");
  TreeSource attached(system(), {.ancestor = 50}, {});
  sample(attached, Moment::first);
  EXPECT_EQ(value(memory_peak), kMiB);
  EXPECT_EQ(value(disk_write), std::nullopt);
  EXPECT_THAT(reason(Caveat::Type::unavailable, disk_write), HasSubstr("50/io"));
  old.cpu_us += kSecond;
  put(old);
  sample(attached);
  EXPECT_FALSE(attached.ended());
  remove(50);
  sample(attached, Moment::last);
  EXPECT_TRUE(attached.ended());
  EXPECT_EQ(value(cpu_total), kSecond);
  EXPECT_EQ(run.programs.at(0).cpu_us, kSecond);
}

TEST_F(TreeTest, ASpikeIsAddedToWhatTheOthersHeldThroughout) {
  command.anonymous = 200 * kMiB;
  put(command);
  put({.pid = 11, .parent = kCommand});
  next(memory_peak);
  put({.pid = 11, .parent = kCommand, .cpu_us = kSecond, .faults = 200'000, .high_water = 500 * kMiB});
  put({.pid = 12, .parent = kCommand, .anonymous = 50 * kMiB});
  EXPECT_EQ(next(memory_peak), 700 * kMiB);
  EXPECT_EQ(value(memory_used), 251 * kMiB);
}

TEST_F(TreeTest, AMarkThatAMappedFileLeftIsNoSpikeButCouldHideOne) {
  files.write("proc/vmstat", "thp_fault_alloc 0\n");
  TreeSource alone(system(), {.ancestor = kCommand, .reaper = &reaper, .own_pid = kRecorder}, {});
  sample(alone);
  put({.pid = kCommand, .parent = kRecorder, .cpu_us = kSecond, .faults = 356, .high_water = 5 * kGiB});
  sample(alone);
  EXPECT_EQ(value(memory_peak), 2 * kMiB);
  sample(alone, Moment::last);
  EXPECT_THAT(reason(Caveat::Type::lower_bound, memory_peak), HasSubstr("mapped files"));

  // With huge pages, a few faults can be a real spike.
  files.write("proc/vmstat", "thp_fault_alloc 3072\n");
  files.write("sys/kernel/mm/transparent_hugepage/hpage_pmd_size", "2097152\n");
  put({.pid = kCommand, .parent = kRecorder, .cpu_us = 2 * kSecond, .faults = 3428, .high_water = 6 * kGiB});
  sample(alone);
  EXPECT_EQ(value(memory_peak), 6 * kGiB);
}

TEST_F(TreeTest, PagesThatAForkInheritedAndDroppedAreNoSpike) {
  command.anonymous = 300 * kMiB;
  put(command);
  next(memory_peak);
  put({.pid = 11, .parent = kCommand, .faults = 500'000, .high_water = 300 * kMiB, .forked_only = true});
  EXPECT_LE(next(memory_peak), 301 * kMiB);
}

TEST_F(TreeTest, EarlierFaultsDoNotMakeAMappedFileLookLikeMemory) {
  files.write("proc/vmstat", "thp_fault_alloc 0\n");
  TreeSource alone(system(), {.ancestor = kCommand, .reaper = &reaper, .own_pid = kRecorder}, {});
  put({.pid = kCommand, .parent = kRecorder, .faults = 1'000'000});
  sample(alone);
  remove(kCommand);
  reaper.add({.pid = kCommand, .stat = ProcessStat{}, .totals = {.minor_faults = 1'000'256}, .high_water_bytes = kGiB});
  sample(alone, Moment::last);
  EXPECT_EQ(value(memory_peak), 2 * kMiB);
}

TEST_F(TreeTest, SharingIsMeasuredWhereInDoubtAndNotAgainAfterASlowRead) {
  command.anonymous = kGiB;
  put(command);
  FakeProcess worker{.pid = 11, .parent = kCommand, .anonymous = kGiB, .forked_only = true};
  put(worker);
  for (const pid_t pid : {10, 11}) put_rollup(pid, kGiB, 768 * kMiB);
  clock.step_per_read = 4 * kSecond;
  EXPECT_EQ(next(memory_used), 1536 * kMiB);
  clock.step_per_read = 0;

  for (const pid_t pid : {10, 11}) put_rollup(pid, kGiB, kGiB);
  worker.cpu_us = kSecond;
  worker.faults += 200'000;
  put(worker);
  for (int second = 0; second < 100; ++second) ASSERT_EQ(next(memory_used), 1536 * kMiB);
  remove(11);
  EXPECT_EQ(next(memory_used), kGiB);
}

TEST_F(TreeTest, AHugeProcessIsNeverStalled) {
  command.anonymous = 200 * kGiB;
  put(command);
  put({.pid = 11, .parent = kCommand, .anonymous = 200 * kGiB, .forked_only = true});
  for (const pid_t pid : {10, 11}) put_rollup(pid, 200 * kGiB, 200 * kGiB);
  EXPECT_EQ(next(memory_used), 200 * kGiB);
  EXPECT_NE(reason(Caveat::Type::lower_bound, memory_peak), "");
}

TEST(ProgramTable, StaysBoundedAndLosesNoCpu) {
  ProgramTable table;
  table.credit("ld", 1, 9 * kGiB, true);
  for (int index = 0; index < 5000; ++index) table.credit(format("test{}", index), 10, kMiB, true);
  EXPECT_LE(table.programs().size(), runmeter::Run::kMaxPrograms);
  EXPECT_THAT(table.programs(), testing::Contains(testing::Field(&Program::name, "ld")));
  int64_t sum = 0;
  for (const auto& program : table.programs()) sum += program.cpu_us;
  EXPECT_EQ(sum, 50'001);
}

}  // namespace
}  // namespace runmeter
