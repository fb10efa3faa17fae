#include "base/units.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <optional>
#include <span>

#include "base/format.h"
#include "base/scan.h"

namespace runmeter {
namespace {

struct Suffix {
  std::string_view spellings;
  int64_t factor;
};

constexpr double kLargestAmount = 4e18;

std::optional<int64_t> parse_amount(std::string_view text, std::span<const Suffix> suffixes) {
  text = trim(text);
  const auto digits = text.substr(0, text.find_first_not_of("0123456789."));
  const auto number = parse_number(digits);
  const auto spelling = to_lower(trim(text.substr(digits.size())));
  for (const auto& suffix : suffixes) {
    const auto known = split(suffix.spellings, ',');
    if (!number || std::ranges::find(known, spelling) == known.end()) continue;
    const double amount = *number * static_cast<double>(suffix.factor);
    if (amount < kLargestAmount) return (static_cast<int64_t>(amount * 2) + 1) / 2;
  }
  return std::nullopt;
}

}  // namespace

std::string format_number(double value) {
  if (value >= 99.95) return format("{:.0f}", value);
  return value >= 9.995 ? format("{:.1f}", value) : format("{:.2f}", value);
}

std::string format_bytes(double bytes) {
  if (bytes < 999.5) return format("{:.0f} B", bytes);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  for (bytes /= 1024; bytes >= 999.5 && unit + 1 < kUnits.size(); bytes /= 1024) ++unit;
  return format("{} {}", format_number(bytes), kUnits.at(unit));
}

std::string format_seconds(double seconds) {
  if (seconds < 0.00995) return format("{:.1f} ms", seconds * 1000);
  if (seconds < 0.9995) return format("{:.0f} ms", seconds * 1000);
  if (seconds < 59.95) return format("{} s", format_number(seconds));
  const auto whole = (static_cast<int64_t>(std::min(seconds, 1e15) * 2) + 1) / 2;
  if (whole < 3600) return format("{}m {:02}s", whole / 60, whole % 60);
  if (whole < 86400) return format("{}h {:02}m", whole / 3600, whole / 60 % 60);
  return format("{}d {:02}h", whole / 86400, whole / 3600 % 24);
}

std::string format_percent(double share) {
  const double percent = share * 100;
  if (percent <= 0 || percent >= 0.95) return format("{:.0f}%", percent);
  if (percent >= 0.095) return format("{:.1f}%", percent);
  return percent >= 0.005 ? format("{:.2f}%", percent) : "<0.01%";
}

std::string format_count(int64_t count, std::string_view singular, std::string_view plural) {
  return format("{} {}", count, count == 1 ? singular : plural);
}

std::string format_utc(int64_t unix_us) {
  unix_us = std::max<int64_t>(unix_us, 0);
  const std::time_t seconds = unix_us / kSecond;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  return format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                parts.tm_hour, parts.tm_min, parts.tm_sec, unix_us % kSecond);
}

Result<int64_t> parse_bytes(std::string_view text) {
  constexpr std::array<Suffix, 5> kSuffixes = {
      {{",b", 1}, {"k,kb,ki,kib", kKiB}, {"m,mb,mi,mib", kMiB}, {"g,gb,gi,gib", kGiB}, {"t,tb,ti,tib", 1024 * kGiB}}};
  if (const auto bytes = parse_amount(text, kSuffixes)) return *bytes;
  return fail(format("'{}' is not a size such as 512M or 8G", text));
}

Result<int64_t> parse_duration(std::string_view text) {
  constexpr std::array<Suffix, 5> kSuffixes = {{{",s,sec", kSecond},
                                                {"ms", kMillisecond},
                                                {"m,min", 60 * kSecond},
                                                {"h", 3600 * kSecond},
                                                {"d", 86400 * kSecond}}};
  if (const auto duration = parse_amount(text, kSuffixes)) return *duration;
  return fail(format("'{}' is not a time such as 0.5, 30s or 5m", text));
}

}  // namespace runmeter
