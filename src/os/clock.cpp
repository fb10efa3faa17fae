#include "os/clock.h"

#include <ctime>

#include "base/units.h"

namespace runmeter {
namespace {

std::optional<int64_t> read_clock(clockid_t clock) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return std::nullopt;
  return (time.tv_sec * kSecond) + (time.tv_nsec / 1000);
}

class SystemClock final : public Clock {
 public:
  [[nodiscard]] int64_t monotonic_us() const override { return read_clock(CLOCK_MONOTONIC).value_or(0); }
  [[nodiscard]] int64_t since_boot_us() const override { return read_clock(CLOCK_BOOTTIME).value_or(0); }
  [[nodiscard]] int64_t unix_us() const override { return read_clock(CLOCK_REALTIME).value_or(0); }
  [[nodiscard]] int64_t own_cpu_us() const override { return read_clock(CLOCK_PROCESS_CPUTIME_ID).value_or(0); }
  [[nodiscard]] std::optional<int64_t> process_cpu_us(pid_t pid) const override {
    // The kernel's encoding of a process's scheduler clock. clock_getcpuclockid gives the same for one more system
    // call.
    return read_clock(static_cast<clockid_t>((~static_cast<unsigned>(pid) << 3U) | 2U));
  }
};

}  // namespace

const Clock& system_clock() {
  static const SystemClock clock;
  return clock;
}

}  // namespace runmeter
