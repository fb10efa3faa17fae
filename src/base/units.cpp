#include "base/units.h"

#include <algorithm>
#include <array>
#include <cmath>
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
    if (amount < kLargestAmount) return round_to_whole(amount);
  }
  return std::nullopt;
}

}  // namespace

std::string format_number(double value) {
  if (value >= 99.95) return format("{:.0f}", value);
  return value >= 9.995 ? format("{:.1f}", value) : format("{:.2f}", value);
}

std::string format_any(double value) {
  return std::abs(value) >= 1000 && std::abs(value) < 1e12 ? format("{:.0f}", value) : format("{:.4g}", value);
}

std::string format_bytes(double bytes) {
  if (bytes < 999.5) return format("{:.0f} B", bytes);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  bytes /= 1024;
  for (; bytes >= 999.5 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return format("{} {}", format_number(bytes), kUnits.at(unit));
}

std::string format_seconds(double seconds) {
  if (seconds < 0.00995) return format("{:.1f} ms", seconds * 1000);
  if (seconds < 0.9995) return format("{:.0f} ms", seconds * 1000);
  if (seconds < 59.95) return format("{} s", format_number(seconds));
  const auto whole = round_to_whole(std::min(seconds, 1e15));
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

std::string format_size(int64_t bytes) {
  const bool large = bytes >= kGiB;
  return format("{:g} {}", static_cast<double>(bytes) / static_cast<double>(large ? kGiB : kMiB),
                large ? "GiB" : "MiB");
}

std::string format_usd(double usd) {
  if (usd >= 0.9995 || usd <= 0) return format("${:.2f}", usd);
  if (usd >= 0.09995) return format("${:.3f}", usd);
  return usd >= 0.00005 ? format("${:.4f}", usd) : "<$0.0001";
}

std::string format_cpus(double cpus) { return format("{:g} CPU{}", cpus, cpus == 1 ? "" : "s"); }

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

std::string format_day(int64_t unix_day) { return format_utc(unix_day * kDay).substr(0, 10); }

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

Result<double> parse_share(std::string_view text) {
  const bool percent = text.ends_with('%');
  const auto number = parse_number(trim(text.substr(0, text.size() - (percent ? 1 : 0))));
  // A bare 20 is far more likely to mean 20% than 2000%.
  if (!number || *number < 0 || (!percent && *number > 1))
    return fail(format("'{}' is not a share such as 20% or 0.2", text));
  return percent ? *number / 100 : *number;
}

Result<double> parse_usd(std::string_view text) {
  const auto number = parse_number(text.substr(text.starts_with('$') ? 1 : 0));
  if (!number || *number < 0 || *number > 1e9)
    return fail(format("'{}' is not an amount of dollars such as 0.53", text));
  return *number;
}

}  // namespace runmeter
