#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "import/spelling.h"
#include "import/table.h"

namespace runmeter {

/// Reads a table's cells as values. A cell or column that is not there gives nothing. So does a bad cell, and the
/// first of those is kept, with its line and column, for `status`.
class CellReader {
 public:
  using Column = std::optional<size_t>;

  explicit CellReader(const Table& table) : table_(table) {}

  void move_to(size_t row) { row_ = row; }
  [[nodiscard]] const Result<>& status() const { return status_; }
  void refuse(Column column, std::string_view why);

  [[nodiscard]] std::string_view text(Column column) const;
  /// `unit` may stand before or after it, as "$" and "%" do.
  std::optional<double> number(Column column, std::string_view unit = {});
  /// A number from 0 to 10^18.
  std::optional<double> amount(Column column, std::string_view unit = {});
  std::optional<double> whole(Column column);
  /// `bare` is what a number with no unit counts, in bytes or in seconds.
  std::optional<double> bytes(Column column, double bare = 1);
  std::optional<double> bytes_in(Column column, std::string_view text, double bare = 1);
  std::optional<double> seconds(Column column, double bare = 1);
  /// A date, or Unix time. `bare_us` is what a number counts; without it, the number's size tells.
  std::optional<int64_t> unix_us(Column column, std::optional<int64_t> bare_us = {});
  std::optional<int64_t> date(Column column);
  std::optional<bool> flag(Column column);

 private:
  std::optional<double> number_in(Column column, std::string_view text);
  std::optional<Habit> habit_of(size_t column, bool dates);
  [[nodiscard]] std::optional<Habit> habit_shown(size_t from_column, size_t to_column, bool dates) const;

  const Table& table_;
  size_t row_ = 0;
  Result<> status_;
  std::map<std::pair<Column, bool>, std::optional<Habit>> habits_;  // no column stands for the whole file
};

}  // namespace runmeter
