#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace runmeter {

/// A reading of each series, by its index. Counters count from the start of the run. A gauge stands for the time since
/// the previous sample.
struct Sample {
  int64_t number = 0;
  int64_t time_us = 0;  // on the monotonic clock, since the start of the run
  std::vector<std::optional<int64_t>> values;

  bool operator==(const Sample&) const = default;
};

struct Column {
  std::vector<int64_t> values;  // 0 where not known
  std::vector<uint8_t> known;

  bool operator==(const Column&) const = default;
};

/// Consecutive samples, by column.
struct Block {
  static constexpr size_t kUsualRows = 512;

  int64_t first_number = 0;
  std::vector<int64_t> times_us;
  std::vector<Column> columns;

  [[nodiscard]] size_t rows() const { return times_us.size(); }
  [[nodiscard]] int64_t next_number() const { return first_number + std::ssize(times_us); }
  void append(const Sample& sample);
  /// `next` follows this block's last row, if it has any.
  void extend(const Block& next);
  [[nodiscard]] Block slice(size_t first_row, size_t count) const;
  void clear();

  bool operator==(const Block&) const = default;
};

}  // namespace runmeter
