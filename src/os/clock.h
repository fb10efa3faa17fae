#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace runmeter {

/// Every reading of time, in microseconds. Tests put a scripted one in its place.
class Clock {
 public:
  Clock() = default;
  Clock(const Clock&) = delete;
  Clock& operator=(const Clock&) = delete;
  virtual ~Clock() = default;

  /// Stands still while the machine is suspended.
  [[nodiscard]] virtual int64_t monotonic_us() const = 0;
  [[nodiscard]] virtual int64_t since_boot_us() const = 0;
  [[nodiscard]] virtual int64_t unix_us() const = 0;
  [[nodiscard]] virtual int64_t own_cpu_us() const = 0;
  /// Of all the threads of a process, without its children. Empty if no process has this id.
  [[nodiscard]] virtual std::optional<int64_t> process_cpu_us(pid_t pid) const = 0;
};

const Clock& system_clock();

}  // namespace runmeter
