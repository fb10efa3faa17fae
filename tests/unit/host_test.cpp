#include <atomic>
#include <future>

#include <gmock/gmock.h>

#include "base/format.h"
#include "collect/hardware.h"
#include "collect/host_source.h"
#include "collect/running_total.h"
#include "collect/space_source.h"
#include "collect/traffic_source.h"
#include "support/child.h"
#include "unit/fake_machine.h"

namespace runmeter {
namespace {

using enum Metric;
using testing::HasSubstr;

struct HostTest : testing::Test, FakeMachine {
  /// Has each device move `amount` both ways, and returns what the source counts of it.
  std::optional<int64_t> disk_total(const std::vector<std::string>& devices, int64_t sectors) {
    return total(make_disk_source(system()), "proc/diskstats", host_disk_write, devices, sectors,
                 [](auto& name, int64_t count) { return format("8 0 {0} 1 0 {1} 0 1 0 {1} 0 0 0 0\n", name, count); });
  }
  std::optional<int64_t> network_total(const std::vector<std::string>& devices, int64_t bytes) {
    return total(make_network_source(system()), "proc/net/dev", network_sent, devices, bytes,
                 [](auto& name, int64_t count) { return format("{0}:{1} 0 0 0 0 0 0 0 {1} 0\n", name, count); });
  }
  std::optional<int64_t> total(std::unique_ptr<Source> source, const char* file, Metric metric,
                               const std::vector<std::string>& devices, int64_t amount, auto line) {
    for (const int64_t count : {int64_t{5000}, 5000 + amount}) {
      std::string text;
      for (const auto& device : devices) text += line(device, count);
      files.write(file, text);
      sample(*source);
    }
    return value(metric);
  }
  void touch(std::initializer_list<const char*> paths) {
    for (const auto* path : paths) files.write(path, "");
  }
};

TEST(ParseHost, DiskstatsOfEveryKernel) {
  for (const int extra_columns : {0, 4, 6, 10}) {
    std::string line = " 259 0 nvme0n1 1 2 300 4 5 6 700 8 9 10 11";
    for (int column = 0; column < extra_columns; ++column) line += " 99";
    const auto traffic = parse_diskstats_line(line);
    EXPECT_EQ(std::tuple(traffic.device, traffic.in, traffic.out), std::tuple("nvme0n1", 300, 700));
  }
  const auto half_bad = parse_diskstats_line("8 0 sda 1 2 x 4 5 6 700");
  EXPECT_EQ(std::pair(half_bad.in, half_bad.out), std::pair(std::optional<int64_t>(), std::optional<int64_t>(700)));
}

TEST(ParseHost, ALinkNameMayHoldAColon) {
  const auto traffic = parse_net_dev_line("  x:1:9999999999 1 0 0 0 0 0 0 42 1 0 0 0 0 0 0");
  EXPECT_EQ(std::tuple(traffic.device, traffic.in, traffic.out), std::tuple("x:1", 9999999999, 42));
}

TEST(ParseHost, CpuListsAndMounts) {
  EXPECT_EQ(count_cpu_list("0-3,8,10-11\n"), 7);
  EXPECT_EQ(count_cpu_list("3-1"), std::nullopt);
  EXPECT_EQ(parse_mountinfo("1 2 8:1 / /my\\040disk rw shared:1 master:2 - ext4 /dev/sda1 rw\n").at(0).point,
            "/my disk");
}

TEST(RunningTotal, ResetsWrapsAndBackwardSteps) {
  const auto rise = [](RunningTotal::Width width, int64_t from, int64_t to) {
    RunningTotal total(width);
    total.advance(from);
    return std::pair{total.advance(to), total.advance(to + 5)};
  };
  using Rises = std::pair<int64_t, int64_t>;
  EXPECT_EQ(rise(RunningTotal::Width::bits64, 5'000'000'000, 1000), Rises(0, 5));
  EXPECT_EQ(rise(RunningTotal::Width::bits32, 4'294'967'000, 704), Rises(1000, 5));
  EXPECT_EQ(rise(RunningTotal::Width::bits32, 1000, 999), Rises(0, 5));
}

TEST_F(HostTest, OddLinesLoseOnlyTheirOwnField) {
  const auto tail = "intr " + std::string(2 * kMiB, '1') + "\nprocesses -5\n";
  files.write("proc/stat", "cpu  100 0 100 500 1000 0 0 x\n" + tail);
  files.write("proc/meminfo", "MemTotal: 1000 kB\nMemAvailable: 400 kB\nCached: bad\n");
  files.write("proc/pressure/io", "some avg10=0.00 total=100\nfull avg10=0.00 total=50\n");
  const auto source = make_host_source(system());
  sample(*source);
  files.write("proc/stat", "cpu  200 0 150 500 999 0 0 x\n" + tail);
  files.write("proc/pressure/io", "some avg10=0.00 total=700\nfull avg10=0.00 total=60\n");
  sample(*source);
  EXPECT_EQ(value(host_cpu_busy), 1'500'000);
  EXPECT_EQ(value(host_cpu_iowait), 0);
  EXPECT_EQ(value(host_cpu_steal), std::nullopt);
  EXPECT_EQ(value(host_memory_used), 600 * kKiB);
  EXPECT_EQ(value(host_memory_cache), std::nullopt);
  EXPECT_EQ(value(pressure_io), 600);
  EXPECT_EQ(value(pressure_cpu), std::nullopt);
  EXPECT_THAT(reason(Caveat::Type::unavailable, pressure_cpu), HasSubstr("does not offer"));
}

TEST_F(HostTest, AWriteThroughLayersCountsOnceIn512ByteSectors) {
  touch({"sys/class/x", "sys/block/nvme0n1/device", "sys/block/nvme0c0n1/device", "sys/block/dm-0/size",
         "sys/block/loop0/size"});
  files.write("sys/block/nvme0c0n1/hidden", "1\n");
  files.write("sys/block/nvme0n1/queue/hw_sector_size", "4096\n");
  EXPECT_EQ(disk_total({"loop0", "nvme0c0n1", "nvme0n1", "nvme0n1p1", "dm-0"}, 2048), kMiB);
}

TEST_F(HostTest, AMirrorCountsWhatItsDisksWrote) {
  touch({"sys/class/x", "sys/block/sda/device", "sys/block/cciss!c0d0/device", "sys/block/md0/size"});
  EXPECT_EQ(disk_total({"md0", "sda", "cciss/c0d0"}, 2048), 2 * kMiB);
}

TEST_F(HostTest, AHostCountsItsPhysicalLinks) {
  touch({"sys/class/net/eth0/device", "sys/class/net/eth0/master/bonding", "sys/class/net/bond0/lower_eth0",
         "sys/class/net/br0/bridge", "sys/class/net/veth0/mtu", "sys/class/net/vf/device",
         "sys/class/net/vf/master/device"});
  EXPECT_EQ(network_total({"lo", "bond0", "br0", "eth0", "veth0", "vf"}, 100'000'000), 100'000'000);
}

TEST_F(HostTest, AContainerCountsItsOnlyLink) {
  touch({"sys/class/net/eth0/mtu", "sys/class/net/docker0/bridge", "sys/class/net/veth1/master"});
  EXPECT_EQ(network_total({"lo", "eth0", "docker0", "veth1"}, 100'000'000), 100'000'000);
}

TEST_F(HostTest, DevicesThatResetOrComeAndGoMakeNoSpike) {
  touch({"sys/class/net/a/device", "sys/class/net/b/device"});
  const auto source = make_network_source(system());
  for (const auto* text : {"a:5000000000\n", "a:5000000100\nb:7000000\n", "a:1000\nb:7000010\n", "b:7000011\n"}) {
    files.write("proc/net/dev", text);
    sample(*source);
  }
  EXPECT_EQ(value(network_received), 111);
}

TEST_F(HostTest, EachFilesystemCountsOnce) {
  const auto mounts = parse_mountinfo(
      "1 0 0:9 / / rw - overlay overlay rw\n"
      "2 1 8:1 /a /data rw - ext4 /dev/sda1 rw\n3 1 8:1 /b /again rw - ext4 /dev/root rw\n"
      "4 1 8:1 /hosts /etc/hosts rw - ext4 /dev/sda1 rw\n"
      "5 1 0:40 /@ /one rw - btrfs /dev/sdb rw\n6 1 0:41 /@home /two rw - btrfs /dev/sdb rw\n"
      "7 1 7:0 / /snap ro - squashfs /dev/loop0 ro\n8 1 0:50 / /nfs rw - nfs4 server:/ rw\n");
  SpaceSource source(mounts, "/app", [](const std::string&) { return Space{100 * kGiB, 30 * kGiB, 65 * kGiB}; });
  sample(source);
  EXPECT_EQ(source.storage_bytes(), 200 * kGiB);
  EXPECT_EQ(value(host_space_used), 60 * kGiB);
  EXPECT_EQ(value(workdir_space_free), 65 * kGiB);
}

TEST_F(HostTest, ADeadMountGetsOneCallAndStopsNothingElse) {
  std::promise<void> server_returns;
  const auto calls = std::make_shared<std::atomic<int>>();
  SpaceSource source(parse_mountinfo("1 0 8:1 / / rw - ext4 /dev/sda1 rw\n2 1 0:50 / /nfs rw - nfs4 server:/ rw\n"),
                     "/nfs/job", [calls, back = server_returns.get_future().share()](const std::string& path) {
                       if (path != "/") {
                         ++*calls;
                         back.wait();
                       }
                       return Space{.size = 9, .used = 5};
                     });
  for (int round = 0; round < 1000; ++round) sample(source);
  EXPECT_LE(*calls, 1);
  EXPECT_EQ(value(host_space_used), 5);
  EXPECT_EQ(value(workdir_space_used), std::nullopt);
  EXPECT_EQ(reason(Caveat::Type::unavailable, workdir_space_used), "/nfs does not answer");
  server_returns.set_value();
  EXPECT_TRUE(eventually([&] {
    sample(source);
    return value(workdir_space_used) == 5;
  }));
}

TEST_F(HostTest, Hardware) {
  files.write("etc/os-release", "NAME=x\nPRETTY_NAME=\"Debian 12\"\n");
  files.write("proc/cpuinfo", "processor\t: 0\nmodel\t\t: 2\nmodel name\t: Some CPU @ 2GHz\n");
  files.write("sys/devices/system/cpu/online", "0-63\n");
  const auto hardware = read_hardware(root());
  EXPECT_EQ(std::tuple(hardware.os, hardware.cpu_model, hardware.vcpus),
            std::tuple("Debian 12", "Some CPU @ 2GHz", 64));
  EXPECT_EQ(hardware.memory_bytes, std::nullopt);
}

}  // namespace
}  // namespace runmeter
