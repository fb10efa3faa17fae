#include "collect/parse_host.h"

#include <array>
#include <charconv>

#include "base/scan.h"
#include "collect/parse_process.h"

namespace runmeter {
namespace {

/// The kernel writes a space in a path as \040.
std::string unescape_octal(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    plain += take_until(text, '\\');
    if (text.size() < 3) continue;
    uint8_t byte = 0;
    std::from_chars(text.begin(), text.begin() + 3, byte, 8);
    plain += static_cast<char>(byte);
    text.remove_prefix(3);
  }
  return plain;
}

}  // namespace

CpuTimes parse_cpu_times(std::string_view stat) {
  std::array<std::string_view, 8> words;  // user nice system idle iowait irq softirq steal
  split_words(find_value(stat, "cpu").value_or(""), words);
  const auto sum = [&](std::initializer_list<size_t> columns) -> std::optional<int64_t> {
    int64_t total = 0;
    for (const size_t column : columns) {
      const auto ticks = parse_count(words.at(column));
      if (!ticks || *ticks > INT64_MAX / kTickUs / 8) return std::nullopt;
      total += *ticks * kTickUs;
    }
    return total;
  };
  return {.busy_us = sum({0, 1, 2, 5, 6}), .iowait_us = sum({4}), .steal_us = sum({7})};
}

std::optional<int64_t> parse_stall_us(std::string_view pressure, std::string_view line) {
  for (auto fields = find_value(pressure, line).value_or(""); !fields.empty();) {
    auto field = take_word(fields);
    if (take_until(field, '=') == "total") return parse_count(field);
  }
  return std::nullopt;
}

Traffic parse_diskstats_line(std::string_view line) {
  std::array<std::string_view, 10> words;
  split_words(line, words);
  return {.device = words[2], .in = parse_count(words[5]), .out = parse_count(words[9])};
}

Traffic parse_net_dev_line(std::string_view line) {
  const size_t colon = line.rfind(':');
  if (colon == std::string_view::npos) return {};
  std::array<std::string_view, 9> words;
  split_words(line.substr(colon + 1), words);
  return {.device = trim(line.substr(0, colon)), .in = parse_count(words[0]), .out = parse_count(words[8])};
}

std::optional<int64_t> count_cpu_list(std::string_view list) {
  int64_t count = 0;
  for (auto range : split(trim(list), ',')) {
    const auto first = parse_count(take_until(range, '-'));
    const auto last = range.empty() ? first : parse_count(range);
    if (!first || !last || *last < *first || *last > INT32_MAX) return std::nullopt;
    count += *last - *first + 1;
  }
  return count > 0 ? std::optional(count) : std::nullopt;
}

std::vector<Mount> parse_mountinfo(std::string_view text) {
  std::vector<Mount> mounts;
  while (!text.empty()) {
    const auto line = take_line(text);
    const size_t dash = line.find(" - ");
    if (dash == std::string_view::npos) continue;
    std::array<std::string_view, 5> before;
    std::array<std::string_view, 3> after;
    split_words(line.substr(0, dash), before);
    split_words(line.substr(dash + 3), after);
    mounts.push_back({.device = std::string(before[2]),
                      .root = unescape_octal(before[3]),
                      .point = unescape_octal(before[4]),
                      .type = std::string(after[0]),
                      .source = unescape_octal(after[1]),
                      .options = std::string(after[2])});
  }
  return mounts;
}

bool is_within(std::string_view path, std::string_view folder) {
  return folder == "/" || (path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/'));
}

}  // namespace runmeter
