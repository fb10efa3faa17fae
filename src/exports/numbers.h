#pragma once

// An export writes hundreds of millions of numbers, so these allocate nothing.

#include <bit>
#include <cstdint>
#include <string>

#include <fmt/format.h>

#include "base/format.h"
#include "model/catalogue.h"

namespace runmeter {

inline void append_whole(std::string& out, int64_t value) {
  const fmt::format_int digits(value);
  out.append(digits.data(), digits.size());
}

/// `value` in units of a tenth to the power of `decimals`, exactly, and without trailing zeros.
inline void append_scaled(std::string& out, int64_t value, size_t decimals) {
  if (decimals == 0) {
    append_whole(out, value);
    return;
  }
  const fmt::format_int formatted(value);
  std::string_view digits(formatted.data(), formatted.size());
  if (value < 0) out += '-';
  digits.remove_prefix(value < 0 ? 1 : 0);
  const size_t whole = digits.size() - std::min(digits.size(), decimals);
  out += whole == 0 ? "0" : digits.substr(0, whole);
  const auto fraction = digits.substr(whole);
  const size_t kept = fraction.find_last_not_of('0') + 1;
  if (kept > 0) out.append(1, '.').append(decimals - fraction.size(), '0').append(fraction.substr(0, kept));
}

/// As it is stored, with every digit.
inline void append_value(std::string& out, const Series& series, int64_t value) {
  if (series.floating) {
    out += format("{}", std::bit_cast<double>(value));
  } else {
    append_whole(out, value);
  }
}

}  // namespace runmeter
