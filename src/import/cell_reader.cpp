#include "import/cell_reader.h"

#include <algorithm>
#include <cctype>

#include "base/escape.h"
#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"

namespace runmeter {
namespace {

constexpr double kLargestAmount = 1e18;
/// Times stay far from overflow in microseconds.
constexpr double kLongestSeconds = 1e9;
constexpr double kLatestUnixUs = 7e15;

bool is_letter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; }

/// "1.5 GB" is "1.5" and "GB".
std::pair<std::string_view, std::string_view> split_unit(std::string_view text) {
  size_t digits = text.size();
  while (digits > 0 && (is_letter(text[digits - 1]) || text[digits - 1] == '%')) --digits;
  return {trim(text.substr(0, digits)), text.substr(digits)};
}

}  // namespace

void CellReader::refuse(Column column, std::string_view why) {
  if (!status_ || !column) return;
  const auto shown = [](std::string_view text) { return clip(printable(text.substr(0, 256)), 60); };
  status_ = fail(format("line {}, column {}: '{}' {}", table_.line_of(row_), shown(table_.header()[*column]),
                        shown(table_.cell(row_, *column)), why));
}

std::string_view CellReader::text(Column column) const {
  const auto cell = column ? table_.cell(row_, *column) : "";
  return means_unknown(cell) ? "" : cell;
}

std::optional<Habit> CellReader::habit_shown(size_t from_column, size_t to_column, bool dates) const {
  std::optional<Habit> found;
  for (size_t row = 0; row < table_.rows(); ++row) {
    for (size_t column = from_column; column < to_column; ++column) {
      const auto cell = table_.cell(row, column);
      if (cell.find_first_of(dates ? "/-" : ".,") == std::string_view::npos) continue;
      const auto shown = dates ? read_date(cell).shows : read_number(split_unit(cell).first).shows;
      if (shown && found && shown != found) return std::nullopt;
      if (shown) found = shown;
    }
  }
  return found;
}

/// The column's other cells settle it, then the file's, then for numbers the separator.
std::optional<Habit> CellReader::habit_of(size_t column, bool dates) {
  for (const auto scope : {Column(column), Column()}) {
    const auto [known, added] = habits_.try_emplace({scope, dates});
    if (added)
      known->second = scope ? habit_shown(column, column + 1, dates) : habit_shown(0, table_.header().size(), dates);
    if (known->second) return known->second;
  }
  const bool point = text(column).find('.') != std::string_view::npos;
  if (!dates && (table_.separator() == ',' || (point && table_.separator() != ';'))) return Habit::decimal_point;
  return std::nullopt;
}

std::optional<double> CellReader::number_in(Column column, std::string_view text) {
  if (!column || means_unknown(text)) return std::nullopt;
  auto reading = read_number(text);
  if (reading.ambiguous) reading = read_number(text, habit_of(*column, false));
  if (reading.ambiguous)
    refuse(column, "may have decimals or thousands; write it without a thousands mark, or with another decimal");
  if (!reading.value) refuse(column, "is not a number");
  return reading.value;
}

std::optional<double> CellReader::number(Column column, std::string_view unit) {
  auto cell = text(column);
  if (cell.starts_with(unit)) cell.remove_prefix(unit.size());
  if (cell.ends_with(unit)) cell.remove_suffix(unit.size());
  return number_in(column, trim(cell));
}

std::optional<double> CellReader::amount(Column column, std::string_view unit) {
  const auto value = number(column, unit);
  if (!value || (*value >= 0 && *value <= kLargestAmount)) return value;
  refuse(column, *value < 0 ? "is below zero" : "is too large");
  return std::nullopt;
}

std::optional<double> CellReader::whole(Column column) {
  // A mark that could be either is for thousands, where there are no decimals.
  const auto cell = text(column);
  if (!read_number(cell).ambiguous) return amount(column);
  return std::max(read_number(cell, Habit::decimal_point).value, read_number(cell, Habit::decimal_comma).value);
}

std::optional<double> CellReader::bytes(Column column, double bare) { return bytes_in(column, text(column), bare); }

std::optional<double> CellReader::bytes_in(Column column, std::string_view text, double bare) {
  if (text.empty()) return std::nullopt;
  const auto [digits, unit] = split_unit(text);
  const auto factor = unit.empty() ? bare : static_cast<double>(parse_bytes(format("1{}", unit)).value_or(0));
  const auto value = factor > 0 ? number_in(column, digits) : std::nullopt;
  if (value && *value >= 0 && *value * factor <= kLargestAmount) {
    const bool stray_fraction = factor == 1 && *value < 1000 && *value != static_cast<double>(round_up(*value));
    if (!stray_fraction) return *value * factor;
  }
  refuse(column, "is not a size in bytes, or one with a unit such as 1.5 GB");
  return std::nullopt;
}

std::optional<double> CellReader::seconds(Column column, double bare) {
  auto cell = text(column);
  if (cell.empty()) return std::nullopt;
  std::optional<double> total = 0;
  if (cell.find(':') != std::string_view::npos) total = read_clock_duration(std::exchange(cell, {}));
  if (!cell.empty() && !is_letter(cell.back())) total = number_in(column, std::exchange(cell, {})).value_or(-1) * bare;
  // "1h 3m 5s"
  while (total && !cell.empty()) {
    const auto* unit_start = std::ranges::find_if(cell, is_letter);
    const auto* unit_end = std::find_if_not(unit_start, cell.end(), is_letter);
    const auto factor = parse_duration(format("1{}", std::string_view(unit_start, unit_end)));
    const auto value = factor ? number_in(column, trim({cell.begin(), unit_start})) : std::nullopt;
    total = value ? std::optional(*total + (*value * to_seconds(*factor))) : std::nullopt;
    cell = {unit_end, cell.end()};
  }
  if (total && *total >= 0 && *total <= kLongestSeconds) return total;
  refuse(column, "is not a duration such as 90, 1m 30s or 00:01:30");
  return std::nullopt;
}

std::optional<int64_t> CellReader::unix_us(Column column, std::optional<int64_t> bare_us) {
  const auto cell = text(column);
  if (!column || cell.empty()) return std::nullopt;
  if (const auto as_number = read_number(cell); as_number.value || as_number.ambiguous) {
    const double value = number_in(column, cell).value_or(0);
    double unit_us = value < 1e11 ? 1e6 : 1e3;
    if (value >= 1e14) unit_us = value < 1e17 ? 1 : 0.001;
    if (bare_us) unit_us = static_cast<double>(*bare_us);
    if (value >= 0 && value * unit_us < kLatestUnixUs) return round_to_whole(value * unit_us);
    refuse(column, "is not a time from 1970 to 2190 in the column's unit");
    return std::nullopt;
  }
  auto reading = read_date(cell);
  if (reading.ambiguous) reading = read_date(cell, habit_of(*column, true));
  if (reading.ambiguous) refuse(column, "may begin with the day or the month; write it as 2024-02-01");
  if (reading.value >= 0) return reading.value;
  refuse(column, "is not a time such as 2024-02-01 13:00:00");
  return std::nullopt;
}

std::optional<int64_t> CellReader::date(Column column) {
  const auto time_us = unix_us(column);
  // A spreadsheet may save a date as its number of days since 1899.
  constexpr double kFirstUnixDay = 25569;
  const double days = to_seconds(time_us.value_or(0)) - kFirstUnixDay;
  if (days < 10'000 || days > 50'000 || text(column).find(':') != std::string_view::npos) return time_us;
  return round_to_whole(days * 86400) * kSecond;
}

std::optional<bool> CellReader::flag(Column column) {
  const auto word = to_lower(text(column));
  if (word.empty()) return std::nullopt;
  if (among("true t yes y 1 1.0", word)) return true;
  if (among("false f no n 0 0.0", word)) return false;
  refuse(column, "is neither true nor false");
  return std::nullopt;
}

}  // namespace runmeter
