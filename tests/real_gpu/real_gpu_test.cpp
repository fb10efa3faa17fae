// Known loads on the first NVIDIA card, which nothing else may be using, beside what nvidia-smi says of them.

#include <unistd.h>

#include <iostream>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "end_to_end/fixture.h"
#include "history/recording_reader.h"

namespace runmeter {
namespace {

class RealGpu : public EndToEnd {
 public:
  void SetUp() override {
    const auto listed = ask("uuid");
    if (listed.code != 0) GTEST_SKIP() << "nvidia-smi finds no NVIDIA card here";
    on_card = options({.environment = {format("CUDA_VISIBLE_DEVICES={}", trim(listed.out))}});
  }

  static Finished ask(const std::string& fields) {
    return run_to_end({"nvidia-smi", "--id=0", "--query-gpu=" + fields, "--format=csv,noheader,nounits"});
  }
  static Words load(int seconds, int duty_percent, int mib) {
    return {sibling_program("gpu_load"), std::to_string(seconds), std::to_string(duty_percent), std::to_string(mib)};
  }

  /// Records a load for 12 s, and compares the means with nvidia-smi's over the middle of it.
  Json record_beside_nvidia_smi(int duty_percent, int mib) {
    Child job(wrapped(load(12, duty_percent, mib)), on_card);
    EXPECT_TRUE(job.await("ready"));
    sleep(2);
    constexpr int kPolls = 8;
    std::array<double, 3> theirs{};
    for (int poll = 0; poll < kPolls; ++poll, usleep(800'000)) {
      const auto answer = ask("utilization.gpu,memory.used,power.draw").out;
      std::string_view rest = answer;
      for (auto& mean : theirs) mean += parse_number(trim(take_until(rest, ','))).value_or(0) / kPolls;
    }
    const auto finished = job.finish();
    auto report = show();
    auto gpu = report["gpu"];
    // Ours also covers the start of CUDA, when the card is idle.
    const double loaded_share = 12 / report["duration_s"].get<double>();
    gpu["utilization"] = gpu["utilization"].get<double>() / loaded_share;
    std::cout << finished.err << format("nvidia-smi: {:.0f}%, {:.0f} MiB, {:.0f} W\n", theirs[0], theirs[1], theirs[2]);
    EXPECT_NEAR(gpu["utilization"], theirs[0] / 100, 0.08);
    EXPECT_NEAR(gpu["memory_used_bytes"].get<double>() / kMiB, theirs[1], 64);
    EXPECT_NEAR(gpu["power_watts"].is_null() ? 0 : gpu["power_watts"].get<double>(), theirs[2],
                theirs[2] * (1.15 - loaded_share));
    return gpu;
  }

  ChildOptions on_card;
};

TEST_F(RealGpu, Idle) { EXPECT_LT(record_beside_nvidia_smi(0, 0)["utilization"], 0.03); }
TEST_F(RealGpu, HalfDuty) { EXPECT_NEAR(record_beside_nvidia_smi(50, 0)["utilization"], 0.5, 0.1); }
TEST_F(RealGpu, FullWithAFixedAllocation) {
  auto gpu = record_beside_nvidia_smi(100, 4096);
  EXPECT_GT(gpu["utilization"], 0.9);
  EXPECT_NEAR(gpu["memory_used_bytes"].get<double>() / kMiB, 4096 + 500, 500);  // with CUDA's own context
}

TEST_F(RealGpu, AnIdleJobBesideABusyOneIsIdleOrSaysDeviceWide) {
  Child neighbour(load(15, 100, 4096), on_card);
  ASSERT_TRUE(neighbour.await("ready"));
  std::cout << run_to_end(wrapped(load(6, 0, 1024)), on_card).err;
  auto gpu = show()["gpu"];
  const bool device_wide = gpu["device_wide"];
  EXPECT_NEAR(gpu["utilization"], device_wide ? 1 : 0, 0.15);
  EXPECT_EQ(gpu["memory_used_bytes"] > 4 * kGiB, device_wide);
}

TEST_F(RealGpu, ABusyJobBesideAnIdleOneIsBusy) {
  Child neighbour(load(20, 0, 1024), on_card);
  ASSERT_TRUE(neighbour.await("ready"));
  std::cout << run_to_end(wrapped(load(12, 100, 0)), on_card).err;
  EXPECT_GT(show()["gpu"]["utilization"], 0.7);
}

/// Figures for the docs, not checks: they depend on the machine.
TEST_F(RealGpu, CostBesidePollingNvidiaSmi) {
  const auto speed = [](const Finished& finished) { return parse_number(split(finished.out, '\n').at(1)).value(); };
  double alone = 0;
  double recorded = 0;
  double per_sample_s = 0;
  constexpr int kRounds = 3;
  for (int round = 0; round < kRounds; ++round) {
    alone += speed(run_to_end(load(12, 100, 0), on_card));
    Child job(wrapped(load(12, 100, 0), {"-o", "run"}), on_card);
    ASSERT_TRUE(job.await("ready"));
    sleep(4);
    const auto before = read_report(folder / "run").value();
    sleep(6);
    const auto after = read_report(folder / "run").value();
    per_sample_s += (after.recorder_cpu.total.value() - before.recorder_cpu.total.value()) /
                    static_cast<double>(after.samples - before.samples) / kRounds;
    recorded += speed(job.finish());
  }
  const double theirs_s =
      ask("utilization.gpu,memory.used,power.draw").cpu_seconds +
      run_to_end({"nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv"}).cpu_seconds;
  std::cout << format(
      "CPU per sample: {:.2f} ms, nvidia-smi twice {:.1f} ms, {:.0f}x less (goal 20x)\n"
      "slowdown of the load: {:.2f}% (goal under 0.5%)\n",
      per_sample_s * 1000, theirs_s * 1000, theirs_s / per_sample_s, (1 - (recorded / alone)) * 100);
  EXPECT_GT(per_sample_s, 0);
}

}  // namespace
}  // namespace runmeter
