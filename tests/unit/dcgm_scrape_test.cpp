#include "import/dcgm_scrape.h"

#include <gmock/gmock.h>

#include "base/format.h"
#include "format/gpu_wire.h"
#include "unit/captures.h"
#include "unit/property.h"

namespace runmeter {
namespace {

using enum GpuField;
using DcgmCaptures = CaptureTest;

GpuPoll read_once(std::string_view text) { return DcgmScrapes().read(text, 0); }

std::string row(const std::string& name, const auto& value, const std::string& labels = "") {
  return format("{}{{gpu=\"0\",UUID=\"GPU-a\"{}}} {}\n", name, labels, value);
}

TEST_F(DcgmCaptures, EveryScrapeGivesItsDevicesAndFigures) {
  struct Expected {
    size_t devices;
    std::optional<int64_t> utilization, used_mib, total_mib, milliwatts;
    int64_t rejected = 0;
  };
  const std::map<std::string, Expected> scrapes = {{"t4-busy", {1, 910'000, 5120, 15358, 68'244}},
                                                   {"l4-idle", {1, 0, 0, 23033, 16'365}},
                                                   {"l40s-idle", {1, 0, 0, 46067, 35686}},
                                                   {"a100-vgpu", {1, 0, 0, 10239, {}}},
                                                   {"h100x8-pod-labels", {8, 0, {}, {}, 113'611}},
                                                   {"a100-mig-busy", {2, 995'630, 4845, 40535, 409'692}},
                                                   {"t4-driver460-xid0", {1, 0, 0, 15109, 8'969}},
                                                   {"t4-throttle-fbtotal", {1, {}, {}, 15109, {}}},
                                                   {"v2-blank-value-empty-pod", {1, {}, {}, {}, {}}},
                                                   {"v1-lowercase-names", {1, 0, {}, {}, 31'737}},
                                                   {"v1-old-pod-labels", {2, 0, {}, {}, {}}}};
  EXPECT_EQ(list_directory(locate("dcgm")).value().size(), scrapes.size());
  for (const auto& [name, expected] : scrapes) {
    const auto poll = read_once(read_file(locate("dcgm/" + name + ".prom")).value());
    ASSERT_EQ(poll.devices.size(), expected.devices) << name;
    const auto& reading = poll.readings[0];
    const auto mib = [&](GpuField field) {
      return reading.get(field) ? std::optional(*reading.get(field) / kMiB) : std::nullopt;
    };
    EXPECT_EQ(
        std::tuple(reading.get(utilization), mib(memory_used), mib(memory_total), reading.get(power), reading.rejected),
        std::tie(expected.utilization, expected.used_mib, expected.total_mib, expected.milliwatts, expected.rejected))
        << name;
    EXPECT_TRUE(poll.xids.empty());
  }
  EXPECT_THAT(read_once(read_file(locate("dcgm/v1-old-pod-labels.prom")).value()).devices[1].pods,
              testing::ElementsAre("pod1"));
}

TEST(DcgmScrape, OldNamesNewNamesAndBothGiveTheSame) {
  const std::string old_names =
      "dcgm_gpu_utilization{gpu=\"0\", uuid=\"GPU-a\",pod_name=\"p\"} 4.5e+01\r\n"
      "dcgm_power_usage{gpu=\"0\",uuid=\"GPU-a\",} 70 1700000000\r\n";
  const auto new_names = row("DCGM_FI_DEV_GPU_UTIL_RATIO", 45, R"(,err_msg="a, \"b\"} c",pod="p")") +
                         row("DCGM_FI_DEV_BOARD_POWER_WATTS", 70);
  const auto poll = read_once(new_names);
  EXPECT_EQ(std::tuple(poll.readings.at(0).get(utilization), poll.readings.at(0).get(power)),
            std::tuple(450'000, 70'000));
  EXPECT_TRUE(read_once(old_names) == poll);
  EXPECT_TRUE(read_once(old_names + new_names) == poll);
}

TEST(DcgmScrape, BlankCodesAreRejectedAndRealTotalsSurvive) {
  for (const auto* blank : {"2147483632", "2147483635", "9223372036854775792", "9223372036854775795", "140737488355328",
                            "140737488355331", "4294967295", "NaN", "-1"}) {
    for (const auto* name : {"DCGM_FI_DEV_GPU_UTIL", "DCGM_FI_DEV_FB_USED", "DCGM_FI_PROF_PCIE_TX_BYTES"}) {
      EXPECT_TRUE(read_once(row(name, blank)).readings.at(0) == GpuReading{.rejected = 1}) << name << " " << blank;
    }
  }
  EXPECT_EQ(read_once(row("DCGM_FI_DEV_GPU_UTIL", 2600)).readings.at(0).get(utilization), std::nullopt);
  EXPECT_EQ(read_once(row("DCGM_FI_DEV_POWER_VIOLATION", 140737488355328)).readings.at(0).get(power_capped),
            140737488355);
}

TEST(DcgmScrape, SlicesRepeatTheirCardsPowerButItCountsOnce) {
  std::string text;
  for (int instance = 7; instance < 14; ++instance) {
    const auto labels = format(R"(,GPU_I_PROFILE="1g.5gb",GPU_I_ID="{}")", instance);
    text += row("DCGM_FI_DEV_POWER_USAGE", 210, labels) + row("DCGM_FI_PROF_GR_ENGINE_ACTIVE", 0.8, labels);
  }
  const auto poll = read_once(text);
  ASSERT_EQ(poll.devices.size(), 8);
  EXPECT_EQ(poll.readings[0].get(power), 210'000);
  EXPECT_EQ(std::tuple(poll.devices[1].id, poll.readings[1].get(utilization), poll.readings[1].get(power)),
            std::tuple("GPU-a/7", 800'000, std::nullopt));
}

TEST(DcgmScrape, AnXidIsAnEventOnlyWhenItIsNew) {
  const auto count_events = [](const std::string& name, const std::string& labels, std::initializer_list<int> values) {
    DcgmScrapes scrapes;
    size_t events = 0;
    for (const int value : values)
      events +=
          scrapes.read(row("DCGM_FI_DEV_GPU_UTIL", 0) + (value < 0 ? "" : row(name, value, labels)), 0).xids.size();
    return events;
  };
  EXPECT_EQ(count_events("DCGM_FI_DEV_XID_ERRORS", "", {0, 31, 31, -1, 31}), 1);
  EXPECT_EQ(count_events("DCGM_FI_DEV_XID_ERRORS", "", {31, 31, 31}), 0);
  EXPECT_EQ(count_events("DCGM_FI_DEV_XID_ERRORS", "", {-1, 79}), 1);
  EXPECT_EQ(count_events("DCGM_EXP_XID_ERRORS_COUNT", R"(,xid="31")", {1, 3, 3, 0, 1}), 3);
  EXPECT_EQ(count_events("DCGM_EXP_XID_ERRORS_TOTAL", R"(,xid="79")", {7, -1, 7}), 0);
}

TEST(DcgmScrape, PodsOwnRowsAddUpAndCopiesDoNot) {
  const auto used_mib = [](int first, int second) {
    const auto text =
        row("DCGM_FI_DEV_FB_USED", first, R"(,pod="a")") + row("DCGM_FI_DEV_FB_USED", second, R"(,pod="b")");
    return read_once(text).readings.at(0).get(memory_used).value() / kMiB;
  };
  EXPECT_EQ(used_mib(3000, 2000), 5000);
  EXPECT_EQ(used_mib(5000, 5000), 5000);
}

TEST(DcgmScrape, AShortJobGetsOnlyItsPartOfTheFirstStepOfATotal) {
  DcgmScrapes scrapes;
  const auto total_at = [&](int64_t seconds, double capped_seconds) {
    const auto poll = scrapes.read(row("DCGM_FI_DEV_POWER_VIOLATION", capped_seconds * 1e9), seconds * kSecond);
    return to_seconds(poll.readings.at(0).get(power_capped).value());
  };
  EXPECT_NEAR(total_at(0, 100), 100, 1e-3);
  EXPECT_NEAR(total_at(5, 106), 101, 1e-3);
  EXPECT_NEAR(total_at(35, 112), 107, 1e-3);
}

TEST(DcgmScrape, AnExporterThatRepeatsItselfForMinutesIsNotBelieved) {
  DcgmScrapes scrapes;
  const auto load_at = [&](int64_t seconds, int energy_mj) {
    const auto text = row("DCGM_FI_DEV_GPU_UTIL", 50) + row("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", energy_mj);
    return scrapes.read(text, seconds * kSecond).readings.at(0).get(utilization);
  };
  EXPECT_EQ(load_at(0, 1000), 500'000);
  EXPECT_EQ(load_at(60, 1000), 500'000);
  EXPECT_EQ(load_at(200, 1000), std::nullopt);
  EXPECT_EQ(load_at(201, 2000), 500'000);
}

TEST(DcgmScrape, ALineOfRubbishCostsNoOtherAndAnyPollCrossesThePipe) {
  expect_property([](const std::string& rubbish) {
    const auto cut = row("DCGM_FI_DEV_GPU_TEMP", 40).substr(0, *rc::gen::inRange<size_t>(0, 45));
    const auto poll = read_once(row("DCGM_FI_DEV_GPU_UTIL", 50) + cut + rubbish + "\n" + row("DCGM_FI_DEV_FB_USED", 1));
    RC_ASSERT(poll.readings.at(0).get(utilization) == 500'000);
    RC_ASSERT(poll.readings.at(0).get(memory_used) == kMiB);
    const auto sent = rubbish + encode_poll(poll);
    std::string_view bytes = sent;
    RC_ASSERT(take_poll(bytes) == poll);
  });
}

}  // namespace
}  // namespace runmeter
