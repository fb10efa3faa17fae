#include "base/scan.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

namespace runmeter {
namespace {

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

void skip_spaces(std::string_view& text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
}

}  // namespace

std::string_view trim(std::string_view text) {
  skip_spaces(text);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(text, lower.begin(), lower_case);
  return lower;
}

bool equal_ignoring_case(std::string_view first, std::string_view second) {
  return std::ranges::equal(first, second, {}, lower_case, lower_case);
}

bool among(std::string_view words, std::string_view word) {
  while (!words.empty()) {
    if (take_until(words, ' ') == word) return true;
  }
  return false;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string joined;
  for (const auto& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::string join_as_prose(std::span<const std::string> parts) {
  if (parts.size() < 2) return join(parts, "");
  return join(parts.first(parts.size() - 1), ", ") + " and " + parts.back();
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) parts.push_back(take_until(text, separator));
  return parts;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view take_until(std::string_view& text, char separator) {
  const auto piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), piece.size() + 1));
  return piece;
}

std::string_view take_word(std::string_view& text) {
  skip_spaces(text);
  size_t length = 0;
  while (length < text.size() && !is_space(text[length])) ++length;
  const auto word = text.substr(0, length);
  text.remove_prefix(length);
  return word;
}

void split_words(std::string_view text, std::span<std::string_view> words) {
  for (auto& word : words) word = take_word(text);
}

std::optional<int64_t> parse_count(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() && value >= 0 ? std::optional(value) : std::nullopt;
}

std::optional<double> parse_number(std::string_view text) {
  // from_chars would link libm, which costs the recorder a tenth of its memory. We never leave the C locale.
  const std::string terminated(text);
  char* end = nullptr;
  const double value = std::strtod(terminated.c_str(), &end);
  const bool whole = !text.empty() && end == &terminated[text.size()];
  return whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<std::string_view> find_value(std::string_view text, std::string_view key) {
  for (size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    auto rest = text.substr(at + key.size());
    if ((at > 0 && text[at - 1] != '\n') || rest.empty()) continue;
    if (rest.front() != ':' && rest.front() != '=' && !is_space(rest.front())) continue;
    auto value = trim(take_line(rest));
    if (value.starts_with(':') || value.starts_with('=')) value.remove_prefix(1);
    return trim(value);
  }
  return std::nullopt;
}

std::optional<int64_t> find_count(std::string_view text, std::string_view key) {
  auto value = find_value(text, key).value_or("");
  const auto count = parse_count(take_word(value));
  if (!count || take_word(value) != "kB") return count;
  if (*count > std::numeric_limits<int64_t>::max() / 1024) return std::nullopt;
  return *count * 1024;
}

}  // namespace runmeter
