#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace runmeter {

inline constexpr int64_t kKiB = 1024;
inline constexpr int64_t kMiB = 1024 * kKiB;
inline constexpr int64_t kGiB = 1024 * kMiB;

/// Times are whole microseconds throughout.
inline constexpr int64_t kMillisecond = 1000;
inline constexpr int64_t kSecond = 1000 * kMillisecond;

constexpr double to_seconds(int64_t microseconds) { return static_cast<double>(microseconds) / kSecond; }

std::string format_bytes(double bytes);      // "1.50 GiB"
std::string format_seconds(double seconds);  // "12 ms", "3.40 s", "1h 05m"
std::string format_percent(double share);    // "42%", "0.03%"
std::string format_number(double value);     // "0.25", "12.5", "340"
std::string format_count(int64_t count, std::string_view singular, std::string_view plural);
std::string format_utc(int64_t unix_us);  // "2027-01-02T13:16:27.123456Z"

/// "8G", "8 GiB", "512mb". Every suffix is a power of 1024, as in Slurm and Docker.
Result<int64_t> parse_bytes(std::string_view text);
/// "0.5", "500ms", "90s", "5m", "2h", "7d", as microseconds.
Result<int64_t> parse_duration(std::string_view text);

}  // namespace runmeter
