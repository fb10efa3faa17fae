#include "gpu/driver_helper.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <deque>
#include <thread>

#include "base/scan.h"
#include "base/units.h"
#include "gpu/amdgpu.h"
#include "gpu/nvml_discovery.h"
#include "os/clock.h"
#include "os/helper_process.h"
#include "os/spawn.h"

namespace runmeter {
namespace {

constexpr int64_t kGlancePeriod = 200 * kMillisecond;
constexpr unsigned kWatchdogSeconds = 3;

/// Polls all devices from one thread. If a call does not return, that thread is left in it and a new one goes on
/// without that device, so a sick card costs one thread and no other card's figures.
class Poller {
 public:
  Poller(GpuProbes probes, const PollSchedule& schedule) : schedule_(schedule) {
    for (auto& probe : probes) devices_.emplace_back().probe = std::move(probe);
  }

  [[noreturn]] void run() {
    sigset_t watchdog;
    sigemptyset(&watchdog);
    sigaddset(&watchdog, SIGALRM);
    for (int signal = 0;; sigwait(&watchdog, &signal)) {
      // If every stuck thread is accounted for, the wait was the recorder's, which has been stopped.
      const auto stuck = std::ranges::count_if(devices_, [](const Device& device) { return device.busy.load(); });
      if (generation_ == 0 || stuck > abandoned_) {
        if (generation_ > 0) ++abandoned_;
        std::thread([this, generation = ++generation_] { poll_while_current(generation); }).detach();
      }
      alarm(kWatchdogSeconds);
    }
  }

 private:
  struct Device {
    std::unique_ptr<GpuProbe> probe;
    std::atomic<bool> busy = false;
  };

  /// False if this thread has been replaced meanwhile.
  bool visit_each(int generation, const auto& visit, const auto& skip) {
    for (auto& device : devices_) {
      if (device.busy.exchange(true)) {
        skip();
        continue;
      }
      visit(*device.probe);
      device.busy = false;
      if (generation != generation_) {
        --abandoned_;
        return false;
      }
    }
    return true;
  }

  void poll_while_current(int generation) {
    const auto& clock = system_clock();
    while (true) {
      GpuPoll poll{.monotonic_us = clock.monotonic_us()};
      bool glancing = false;
      const auto read = [&](GpuProbe& probe) {
        poll.readings.push_back(probe.read(poll.monotonic_us));
        glancing = glancing || probe.wants_glances();
      };
      const auto hung = [&] { poll.readings.push_back({.failure = "a call to its driver has not returned"}); };
      if (!visit_each(generation, read, hung)) return;
      send_poll(poll);
      alarm(kWatchdogSeconds);

      const int64_t next_us = schedule_.next_after(clock.monotonic_us());
      const auto glance = [](GpuProbe& probe) {
        if (probe.wants_glances()) probe.glance();
      };
      for (int64_t at_us = poll.monotonic_us + kGlancePeriod; glancing && at_us < next_us - (kGlancePeriod / 2);
           at_us += kGlancePeriod) {
        sleep_until(at_us);
        if (!visit_each(generation, glance, [] {})) return;
      }
      sleep_until(next_us);
    }
  }

  PollSchedule schedule_;
  std::deque<Device> devices_;
  std::atomic<int> generation_ = 0;
  std::atomic<int> abandoned_ = 0;
};

void add_nvidia(const Root& root, GpuProbes& probes, std::string& problem) {
  static const auto api = nvml::Api::load();
  if (!api) {
    problem = api.error().message;
    return;
  }
  static const NvmlDiscovery discovery(*api, find_count(root.read_word("/proc/meminfo"), "MemTotal").value_or(0));
  problem = discovery.devices().empty() && discovery.problem().empty() ? "NVML lists no GPU" : discovery.problem();
  for (const auto& device : discovery.devices()) probes.push_back(make_nvml_probe(*api, device));
  std::thread([] {
    while (const auto xid = discovery.wait_for_xid()) {
      send_poll({.monotonic_us = system_clock().monotonic_us(), .xids = {*xid}});
    }
  }).detach();
}

}  // namespace

bool has_gpu_driver(const Root& root) { return nvml::is_installed() || has_amd_card(root); }

void run_driver_helper(const PollSchedule& schedule) {
  prctl(PR_SET_NAME, "runmeter-gpu");
  block_all_signals();
  end_with_lifeline();
  const Root root;
  GpuProbes probes;
  GpuPoll greeting;
  if (nvml::is_installed()) add_nvidia(root, probes, greeting.problem);
  for (auto& probe : find_amd_cards(root)) probes.push_back(std::move(probe));
  probes.resize(std::min(probes.size(), kMaxGpuDevices));
  for (const auto& probe : probes) greeting.devices.push_back(probe->identity());
  send_poll(greeting);
  if (probes.empty()) _exit(0);
  Poller(std::move(probes), schedule).run();
}

}  // namespace runmeter
