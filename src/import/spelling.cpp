#include "import/spelling.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <string>

#include "base/scan.h"
#include "base/units.h"

namespace runmeter {
namespace {

using enum Habit;

constexpr std::string_view kDigits = "0123456789";

std::optional<double> read_with_decimal_mark(std::string text, char mark) {
  const char grouping = mark == '.' ? ',' : '.';
  std::ranges::replace(text, ' ', grouping);
  const auto whole = std::string_view(text).substr(0, text.find(mark));
  if (text.find(grouping, whole.size()) != std::string::npos) return std::nullopt;
  if (const size_t first = whole.find(grouping); first != std::string::npos) {
    const auto lead = whole.substr(0, first).substr(whole.starts_with('-') ? 1 : 0);
    if (lead.empty() || lead.size() > 3 || lead.starts_with('0') || (whole.size() - first) % 4 != 0)
      return std::nullopt;
    for (size_t at = first; at < whole.size(); ++at) {
      if ((whole[at] == grouping) != ((at - first) % 4 == 0)) return std::nullopt;
    }
  }
  std::erase(text, grouping);
  std::ranges::replace(text, mark, '.');
  return parse_number(text);
}

template <class T>
Reading<T> choose(std::optional<T> first, Habit first_habit, std::optional<T> second, Habit second_habit,
                  std::optional<Habit> habit) {
  if (first == second) return {.value = first};
  if (!second) return {.value = first, .shows = first_habit};
  if (!first) return {.value = second, .shows = second_habit};
  if (!habit) return {.ambiguous = true};
  return {.value = habit == first_habit ? first : second};
}

/// Moves `text` past what the first fitting pattern reads.
bool take_pattern(const char*& text, std::initializer_list<const char*> patterns, std::tm& parts) {
  for (const char* pattern : patterns) {
    auto tried = parts;
    const char* end = strptime(text, pattern, &tried);
    // strptime takes any few digits for a year.
    if (end == nullptr || tried.tm_year < 70 || tried.tm_year > 240 || kDigits.find(*end) != std::string_view::npos)
      continue;
    parts = tried;
    text = end;
    return true;
  }
  return false;
}

std::optional<int64_t> read_date_as(const std::string& text, std::initializer_list<const char*> patterns) {
  std::tm parts{};
  const char* rest = text.c_str();
  if (!take_pattern(rest, patterns, parts)) return std::nullopt;
  if (*rest == 'T' || *rest == 't' || *rest == ',') ++rest;
  take_pattern(rest, {" %I:%M:%S %p", " %I:%M %p", " %H:%M:%S", " %H:%M"}, parts);
  double fraction = 0;
  if (*rest == '.' || *rest == ',') {
    const auto digits = std::string_view(rest + 1).substr(0, std::string_view(rest + 1).find_first_not_of(kDigits));
    fraction = parse_number("0." + std::string(digits)).value_or(0);
    rest += digits.size() + 1;
  }
  take_pattern(rest, {" %z", " UTC", " GMT"}, parts);
  const int day = parts.tm_mday;
  const int64_t offset = parts.tm_gmtoff;
  const int64_t seconds = timegm(&parts) - offset;
  if (*rest != '\0' || parts.tm_mday != day) return std::nullopt;
  return (seconds * kSecond) + round_to_whole(fraction * kSecond);
}

}  // namespace

Reading<double> read_number(std::string_view text, std::optional<Habit> habit) {
  if (const auto count = parse_count(text)) return {.value = static_cast<double>(*count)};
  std::string plain(text);
  for (const std::string_view gap : {"\u202f", "\u2019", "'"}) {
    for (size_t at = plain.find(gap); at != std::string::npos && plain.size() < 64; at = plain.find(gap))
      plain.replace(at, gap.size(), " ");
  }
  if (plain.starts_with("\u2212")) plain.replace(0, 3, "-");
  if (plain.find_first_not_of("0123456789.,+-eE ") != std::string::npos) return {};
  return choose(read_with_decimal_mark(plain, '.'), decimal_point, read_with_decimal_mark(plain, ','), decimal_comma,
                habit);
}

Reading<int64_t> read_date(std::string_view text, std::optional<Habit> habit) {
  const std::string date(text);
  const auto plain = read_date_as(date, {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%d %b %Y",
                                         "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y"});
  if (plain) return {.value = plain};
  return choose(read_date_as(date, {"%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"}), day_first,
                read_date_as(date, {"%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"}), month_first, habit);
}

std::optional<double> read_clock_duration(std::string_view text) {
  std::optional<int64_t> days = 0;
  if (text.find('-') != std::string_view::npos) days = parse_count(take_until(text, '-'));
  if (text.find(" day") != std::string_view::npos) {
    days = parse_count(take_word(text));
    text.remove_prefix(text.rfind(' ') + 1);
  }
  const auto parts = split(text, ':');
  if (!days || parts.size() < 2 || parts.size() > 3) return std::nullopt;
  double seconds = 0;
  for (const auto part : parts) {
    std::string number(part);
    std::ranges::replace(number, ',', '.');
    const auto value = parse_number(number);
    if (!value || *value < 0) return std::nullopt;
    seconds = (seconds * 60) + *value;
  }
  return (static_cast<double>(*days) * 86400) + seconds;
}

bool means_unknown(std::string_view text) {
  if (text.empty()) return true;
  return kDigits.find(text.front()) == std::string_view::npos &&
         among("- -- \u2013 \u2014 ? na n/a #n/a nan -nan null nil none unknown \\n", to_lower(text));
}

}  // namespace runmeter
