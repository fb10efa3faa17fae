#pragma once

#include <string>
#include <vector>

#include "support/child.h"

namespace runmeter {

/// In seconds. Leaner than Child, whose own cost would flatter the ratios.
double time_once(Words command);
double median(std::vector<double> values);

/// Each prints a row of a table.
void compare_wrapping(const char* label, const Words& flags = {});
void time_reading(const std::string& label, const Words& arguments);

}  // namespace runmeter
