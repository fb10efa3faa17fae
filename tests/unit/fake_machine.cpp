#include "unit/fake_machine.h"

#include <algorithm>

#include "base/format.h"

namespace runmeter {

void FakeMachine::put(const FakeProcess& process) {
  const auto folder = format("proc/{}/", process.pid);
  const int64_t resident = process.anonymous + process.file;
  files.write(
      folder + "stat",
      format("{} ({}) S {} 1 1 0 -1 {} {} {} 0 0 {} 0 {} 0 20 0 1 0 {} 1000 {} 0 0 0 7000 0 0 0 0 0 0 0 0 0 17 0\n",
             process.pid, process.name, process.parent, process.forked_only ? 0x40 : 0, process.faults,
             process.children_faults, process.cpu_us / 10'000, process.children_cpu_us / 10'000, process.start_tick,
             resident / 4096));
  files.write(folder + "status", format("Name:\t{}\nVmHWM:\t{} kB\nVmRSS:\t{} kB\nRssAnon:\t{} kB\nRssFile:\t{} kB\n",
                                        process.name, std::max(process.high_water, resident) / kKiB, resident / kKiB,
                                        process.anonymous / kKiB, process.file / kKiB));
  files.write(folder + "io", format("read_bytes: 0\nwrite_bytes: {}\ncancelled_write_bytes: 7\n", process.written));
  clock.process_cpu[process.pid] = process.cpu_us;
}

void FakeMachine::remove(pid_t pid) {
  files.remove(format("proc/{}", pid));
  clock.process_cpu.erase(pid);
}

void FakeMachine::sample(Source& source, Moment moment) {
  clock.monotonic += kSecond;
  readings.begin(samples_, samples_ * kSecond);
  ++samples_;
  source.sample(readings, moment);
}

std::string FakeMachine::reason(Caveat::Type type, Metric metric) const {
  for (const auto& caveat : run.caveats) {
    if (caveat.type == type && caveat.key == info(metric).key) return caveat.reason;
  }
  return {};
}

}  // namespace runmeter
