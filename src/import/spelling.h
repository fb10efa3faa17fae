#pragma once

// Numbers and dates as people and spreadsheets write them.

#include <cstdint>
#include <optional>
#include <string_view>

namespace runmeter {

/// The two ways to read "1.234" or "01/02/2024".
enum class Habit : uint8_t { decimal_point, decimal_comma, day_first, month_first };

/// What a text reads as, if anything.
template <class T>
struct Reading {
  std::optional<T> value;
  std::optional<Habit> shows;  // the habit that it could only have been written in
  bool ambiguous = false;      // it has no value without a habit
};

/// "1234.5", "1,234.5", "1.234,5", "1 234,5", "1.2E+9".
Reading<double> read_number(std::string_view text, std::optional<Habit> habit = {});

/// As Unix microseconds. Without a zone, the time is taken as UTC.
Reading<int64_t> read_date(std::string_view text, std::optional<Habit> habit = {});

/// Slurm's "[D-]HH:MM:SS" and "MM:SS.mmm", and pandas's "0 days 01:00:00", as seconds.
std::optional<double> read_clock_duration(std::string_view text);

/// Empty, "-", "N/A", "null" and their like.
bool means_unknown(std::string_view text);

}  // namespace runmeter
