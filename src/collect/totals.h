#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

namespace runmeter {

/// The counters that a process hands to its parent when it is waited for.
struct Totals {
  int64_t cpu_us = 0;
  int64_t system_us = 0;
  int64_t minor_faults = 0;
  int64_t major_faults = 0;
  int64_t read_bytes = 0;
  int64_t write_bytes = 0;

  [[nodiscard]] int64_t faults() const { return minor_faults + major_faults; }

  [[nodiscard]] Totals combine(const Totals& other, auto operation) const {
    return {operation(cpu_us, other.cpu_us),
            operation(system_us, other.system_us),
            operation(minor_faults, other.minor_faults),
            operation(major_faults, other.major_faults),
            operation(read_bytes, other.read_bytes),
            operation(write_bytes, other.write_bytes)};
  }
  [[nodiscard]] Totals at_least(const Totals& other) const { return combine(other, std::ranges::max); }
  Totals operator+(const Totals& other) const { return combine(other, std::plus{}); }
  Totals operator-(const Totals& other) const { return combine(other, std::minus{}); }
  Totals& operator+=(const Totals& other) { return *this = *this + other; }
};

}  // namespace runmeter
