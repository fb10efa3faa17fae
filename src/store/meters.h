#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "os/clock.h"

namespace runmeter {

/// How often something was done, how long it took and how often it failed. Any thread may add to it.
class Meter {
 public:
  static constexpr auto kBoundsUs = std::to_array<int64_t>(
      {100, 300, 1000, 3000, 10'000, 30'000, 100'000, 300'000, 1'000'000, 3'000'000, 10'000'000});

  void add(int64_t took_us, bool failed = false);

  std::array<std::atomic<int64_t>, kBoundsUs.size() + 1> counts{};
  std::atomic<int64_t> total_us = 0;
  std::atomic<int64_t> errors = 0;
};

/// Meters by a name that our own code gives, so their number is bounded.
class Meters {
 public:
  /// It stays in its place.
  Meter& operator[](const std::string& name);
  /// As the Prometheus families NAME_seconds and NAME_errors_total.
  [[nodiscard]] std::string render(std::string_view family, std::string_view label, std::string_view of_what) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Meter> meters_;
};

/// Adds its lifetime to a meter. It has failed if it ends with an exception.
class Timed {
 public:
  explicit Timed(Meter& meter) : meter_(meter) {}
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() { meter_.add(system_clock().monotonic_us() - began_us_, std::uncaught_exceptions() > exceptions_); }

 private:
  Meter& meter_;
  int64_t began_us_ = system_clock().monotonic_us();
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace runmeter
