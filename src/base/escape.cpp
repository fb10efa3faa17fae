#include "base/escape.h"

#include <algorithm>
#include <cstdint>

#include <utf8proc.h>

#include "base/scan.h"

namespace runmeter {
namespace {

struct Character {
  std::string_view bytes;
  int32_t code;  // negative for a byte that is not UTF-8
};

Character take_character(std::string_view& text) {
  int32_t code = -1;
  const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
  const auto bytes = text.substr(0, std::max<utf8proc_ssize_t>(length, 1));
  text.remove_prefix(bytes.size());
  return {.bytes = bytes, .code = code};
}

bool steers_terminal(int32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

bool starts_like_formula(std::string_view text) { return text.find_first_of("=+-@'") == 0; }

size_t width_of(int32_t code) {
  // ASCII, and the signs and blocks that we draw with, are answered without paging in the Unicode tables.
  const bool ours = std::u32string_view(U"≥…·×▁▂▃▄▅▆▇█").find(static_cast<char32_t>(code)) != std::u32string_view::npos;
  return code < 0x7f || ours ? 1 : utf8proc_charwidth(code);
}

std::string_view take_columns(std::string_view& text, size_t width) {
  const auto start = text;
  size_t used = 0;
  for (auto rest = text; !rest.empty(); text = rest) {
    used += width_of(take_character(rest).code);
    if (used > width) break;
  }
  return start.substr(0, start.size() - text.size());
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const auto character = take_character(text);
    safe += steers_terminal(character.code) ? "\uFFFD" : character.bytes;
  }
  return safe;
}

std::string escape_markdown(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (std::string_view("\\`*_[]<>|&~#!$@").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    escaped += std::string_view("<>&\"'").find(c) == std::string_view::npos ? std::string(1, c)
                                                                            : "&#" + std::to_string(c) + ";";
  return escaped;
}

std::string escape_csv(std::string_view text) {
  auto safe = (starts_like_formula(trim(text)) ? "'" : "") + printable(text);
  // A spreadsheet may split at a semicolon too, and what follows would start a cell.
  if (safe.find_first_of(",;|\"") == std::string::npos) return safe;
  std::string quoted = "\"";
  for (const char c : safe) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string_view unguard_cell(std::string_view cell) {
  return cell.starts_with('\'') && starts_like_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += width_of(take_character(text).code);
  return width;
}

std::string clip(std::string_view text, size_t width) {
  if (display_width(text) <= width) return std::string(text);
  return width == 0 ? "" : std::string(take_columns(text, width - 1)) + "…";
}

std::vector<std::string> wrap(std::string_view text, size_t width) {
  std::vector<std::string> lines;
  for (text = trim(text); !text.empty(); text = trim(text)) {
    auto rest = text;
    auto line = take_columns(rest, std::max<size_t>(width, 2));
    if (!rest.empty() && rest.front() != ' ') line = line.substr(0, line.rfind(' '));
    lines.emplace_back(trim(line));
    text.remove_prefix(line.size());
  }
  return lines;
}

}  // namespace runmeter
