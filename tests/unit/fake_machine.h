#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/units.h"
#include "collect/source.h"
#include "support/temp_folder.h"

namespace runmeter {

class FakeClock final : public Clock {
 public:
  int64_t monotonic = 1000 * kSecond;
  int64_t suspended = 0;
  int64_t wall = 1'800'000'000 * kSecond;
  std::map<pid_t, int64_t> process_cpu;
  std::function<void(pid_t)> before_process_read;  // for races
  int64_t step_per_read = 0;                       // for slow calls

  [[nodiscard]] int64_t monotonic_us() const override { return monotonic + (step_per_read * reads_++); }
  [[nodiscard]] int64_t since_boot_us() const override { return monotonic + suspended; }
  [[nodiscard]] int64_t unix_us() const override { return wall; }
  [[nodiscard]] int64_t own_cpu_us() const override { return 0; }
  [[nodiscard]] std::optional<int64_t> process_cpu_us(pid_t pid) const override {
    if (before_process_read) before_process_read(pid);
    const auto found = process_cpu.find(pid);
    return found == process_cpu.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  mutable int64_t reads_ = 0;
};

struct FakeProcess {
  pid_t pid = 0;
  pid_t parent = 1;
  std::string name = "job";
  int64_t start_tick = 100;
  int64_t cpu_us = 0;
  int64_t faults = 100;
  int64_t children_cpu_us = 0;
  int64_t children_faults = 0;
  int64_t anonymous = kMiB;
  int64_t file = 0;
  int64_t high_water = 0;
  int64_t written = 0;
  bool forked_only = false;
};

/// A folder that stands for /, and a clock.
struct FakeMachine {
  TempFolder files;
  FakeClock clock;
  Run run;
  Readings readings{run};

  [[nodiscard]] Root root() const { return Root(files.path()); }
  [[nodiscard]] System system() const { return {.root = root(), .clock = &clock}; }

  void put(const FakeProcess& process);
  void remove(pid_t pid);

  /// One second after the previous sample.
  void sample(Source& source, Moment moment = Moment::between);
  [[nodiscard]] std::optional<int64_t> value(Metric metric) const { return readings.get(metric); }
  [[nodiscard]] std::string reason(Caveat::Type type, Metric metric) const;

 private:
  int64_t samples_ = 0;
};

}  // namespace runmeter
