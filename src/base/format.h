#pragma once

#include <string>

#include <fmt/core.h>

namespace runmeter {

std::string format_packed(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, with fmt's implementation compiled once: distributions ship no static archive of it.
inline constexpr struct {
  template <class... Arguments>
  std::string operator()(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) const {
    return format_packed(pattern, fmt::make_format_args(arguments...));
  }
} format;  // An object, so that argument-dependent lookup cannot find std::format beside it.

}  // namespace runmeter
