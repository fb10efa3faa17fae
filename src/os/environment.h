#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace runmeter {

/// Empty counts as unset.
std::optional<std::string> get_variable(const char* name);

struct Terminal {
  bool interactive = false;  // a terminal that understands escape sequences
  bool color = false;
  std::optional<size_t> columns;
  std::optional<size_t> rows;
};

/// Honours COLUMNS, NO_COLOR and TERM=dumb.
Terminal inspect_terminal(int descriptor);

/// Hexadecimal, from the kernel's random source.
std::string random_id();

}  // namespace runmeter
