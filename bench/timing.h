#pragma once

#include <string>
#include <vector>

#include "support/child.h"

namespace runmeter {

/// In seconds. Leaner than Child, whose own cost would flatter the ratios.
double time_once(Words command);

struct Measured {
  double seconds = 0;  // the median
  double resident_bytes = 0;
};

Measured measure(const Words& arguments, int rounds);

/// Each prints a row of a table.
void compare_wrapping(const char* label, const Words& flags = {}, const Words& command = {"/bin/true"},
                      int rounds = 500);
void time_reading(const std::string& label, const Words& arguments);

}  // namespace runmeter
