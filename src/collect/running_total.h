#pragma once

#include <cstdint>
#include <optional>

namespace runmeter {

/// Turns a kernel counter, which may reset, wrap or step back, into a total since its first reading that only rises.
class RunningTotal {
 public:
  enum class Width : uint8_t { bits64, bits32 };

  RunningTotal() = default;
  explicit RunningTotal(Width width) : width_(width) {}

  /// Returns the rise since the previous reading.
  int64_t advance(int64_t reading) {
    int64_t rise = last_ ? reading - *last_ : 0;
    if (rise < 0) {
      // From the top half of the range to the bottom half is a wrap. Any other fall only sets a new baseline.
      const bool wrapped = width_ == Width::bits32 && rise < -kWrap / 2 && rise > -kWrap;
      rise = wrapped ? rise + kWrap : 0;
    }
    last_ = reading;
    total_ += rise;
    return rise;
  }

  /// Returns the total, or nothing for a missing reading.
  std::optional<int64_t> update(std::optional<int64_t> reading) {
    if (!reading) return std::nullopt;
    advance(*reading);
    return total_;
  }

 private:
  static constexpr int64_t kWrap = int64_t{1} << 32U;

  Width width_ = Width::bits64;
  std::optional<int64_t> last_;
  int64_t total_ = 0;
};

}  // namespace runmeter
