#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace runmeter {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
bool equal_ignoring_case(std::string_view first, std::string_view second);
/// Whether `word` is in a list separated by spaces.
bool among(std::string_view words, std::string_view word);
std::string join(std::span<const std::string> parts, std::string_view separator);
/// "a, b and c".
std::string join_as_prose(std::span<const std::string> parts);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view base_name(std::string_view path);

/// Each removes the piece that it returns, and its separator, from the front of `text`.
std::string_view take_until(std::string_view& text, char separator);
std::string_view take_word(std::string_view& text);
inline std::string_view take_line(std::string_view& text) { return take_until(text, '\n'); }

/// Fills `words` from the front of `text`. Those that the text lacks are left empty.
void split_words(std::string_view text, std::span<std::string_view> words);

/// The whole of `text` as a number from 0 to 2^63 - 1.
std::optional<int64_t> parse_count(std::string_view text);
/// The whole of `text` as a finite number.
std::optional<double> parse_number(std::string_view text);

/// The trimmed rest of the first line that starts with `key` and then a colon, an equals sign or white space.
std::optional<std::string_view> find_value(std::string_view text, std::string_view key);
/// The count that `find_value` finds, in bytes where "kB" follows it.
std::optional<int64_t> find_count(std::string_view text, std::string_view key);

}  // namespace runmeter
