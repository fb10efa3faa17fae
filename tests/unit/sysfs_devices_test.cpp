#include <gmock/gmock.h>

#include "base/format.h"
#include "collect/rdma_source.h"
#include "gpu/amdgpu.h"
#include "support/child.h"
#include "unit/captures.h"

namespace runmeter {
namespace {

using enum GpuField;
using SysfsCaptures = CaptureTest;
struct SysfsDevices : testing::Test, FakeMachine {};

/// The ports are read on another thread, which a busy machine may make late.
void sample_ports(FakeMachine& machine, Source& source) {
  for (int answers = 0; answers < 2; ++answers) {
    ASSERT_TRUE(eventually([&] {
      machine.sample(source, Moment::last);
      return machine.value(Metric::rdma_sent).has_value();
    }));
  }
}

TEST_F(SysfsCaptures, EveryAmdCard) {
  using Figures = std::tuple<std::optional<int64_t>, std::optional<int64_t>, std::optional<int64_t>>;
  const std::map<std::string, Figures> cards = {{"rx6900xt", {30'000, 668'274'688, 36'000}},
                                                {"phoenix", {0, 1'272'893'440, 3'103}},
                                                {"vega56", {0, 16'613'376, 8'000}},
                                                {"vega-pcie-bw", {40'000, 1'490'378'752, std::nullopt}}};
  for (const auto& [name, expected] : cards) {
    lay_out_sysfs("amdgpu-" + name);
    const auto probes = find_amd_cards(root());
    ASSERT_EQ(probes.size(), 1) << name;
    const auto reading = probes[0]->read(0);
    EXPECT_EQ(Figures(reading.get(utilization), reading.get(memory_used), reading.get(power)), expected) << name;
    EXPECT_EQ(reading.rejected, 0);
  }
}

TEST_F(SysfsCaptures, EveryInfinibandTree) {
  for (const auto* name : {"infiniband-h100-ndr", "infiniband-hfi1-mlx4-mlx5"}) {
    lay_out_sysfs(name);
    const auto source = make_rdma_source(root());
    sample_ports(*this, *source);
    const std::string counter = "/sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data";
    files.write(counter, format("{}\n", root().read_count(counter).value() + 1000));
    sample_ports(*this, *source);
    EXPECT_EQ(std::tuple(value(Metric::rdma_sent), value(Metric::rdma_received), value(Metric::rdma_errors)),
              std::tuple(4000, 0, 0))
        << name;
  }
  lay_out_sysfs("infiniband-no-pma");
  const auto source = make_rdma_source(root());
  EXPECT_TRUE(eventually([&] {
    sample(*source);
    return !reason(Caveat::Type::unavailable, Metric::rdma_sent).empty();
  }));
  EXPECT_EQ(value(Metric::rdma_sent), std::nullopt);
}

TEST_F(SysfsDevices, PortsOfEveryKindAddUpInBytes) {
  EXPECT_EQ(make_rdma_source(root()), nullptr);
  const auto write_counters = [&](int count) {
    for (const auto* file : {"efa_0/ports/1/hw_counters/tx_bytes", "mlx5_0/ports/1/counters/port_xmit_data",
                             "old/ports/2/counters_ext/port_xmit_data_64", "mlx5_0/ports/1/counters/symbol_error"}) {
      files.write(format("sys/class/infiniband/{}", file), format("{}\n", count));
    }
  };
  write_counters(50);
  files.write("sys/class/infiniband/old/ports/2/counters/port_xmit_data", "4294967295\n");
  const auto source = make_rdma_source(root());
  sample_ports(*this, *source);
  write_counters(60);
  sample_ports(*this, *source);
  EXPECT_EQ(value(Metric::rdma_sent), 10 + 40 + 40);
  EXPECT_EQ(value(Metric::rdma_errors), 10);
  EXPECT_EQ(reason(Caveat::Type::lower_bound, Metric::rdma_sent), "");
}

TEST_F(SysfsDevices, AmdCardsComeInRocmsOrderWithTheirProcesses) {
  const auto add_card = [&](int card, int bus, int node) {
    const auto folder = format("sys/class/drm/card{}/device/", card);
    files.write(folder + "vendor", "0x1002\n");
    files.write(folder + "uevent", format("DRIVER=amdgpu\nPCI_SLOT_NAME=0000:{:02x}:00.0\n", bus));
    files.write(folder + "gpu_busy_percent", "100\n");
    files.write(folder + "hwmon/hwmon3/temp2_input", "61000\n");
    const auto kfd = format("sys/class/kfd/kfd/topology/nodes/{}/", node);
    files.write(kfd + "gpu_id", format("{}\n", 100 + bus));
    files.write(kfd + "properties", format("location_id {}\ndomain 0\ndrm_render_minor {}\n", bus * 256, 128 + card));
  };
  add_card(0, 0xc1, 3);
  add_card(1, 0x05, 2);
  files.write("sys/class/drm/card1-DP-1/device/vendor", "0x1002\n");
  files.write("sys/class/kfd/kfd/proc/4242/vram_105", "8589934592\n");
  files.write("sys/class/kfd/kfd/proc/4243/vram_105", "0\n");
  const auto probes = find_amd_cards(root());
  ASSERT_EQ(probes.size(), 2);
  EXPECT_EQ(probes[0]->identity().node, "/dev/dri/renderD129");
  probes[0]->glance();
  files.write("sys/class/drm/card1/device/gpu_busy_percent", "0\n");
  const auto reading = probes[0]->read(0);
  EXPECT_EQ(std::tuple(reading.get(utilization), reading.get(temperature)), std::tuple(500'000, 61'000));
  EXPECT_TRUE(reading.processes == (std::vector<GpuProcess>{{.pid = 4242, .memory_bytes = 8 * kGiB}}));

  files.write("sys/class/drm/card0/device/power/runtime_status", "suspended\n");
  const auto asleep = probes[1]->read(0);
  EXPECT_EQ(std::tuple(asleep.get(utilization), asleep.get(temperature)), std::tuple(0, std::nullopt));
}

}  // namespace
}  // namespace runmeter
