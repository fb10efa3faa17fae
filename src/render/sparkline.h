#pragma once

#include <span>
#include <string>

namespace runmeter {

/// `levels` as `width` block characters on a scale from 0 to `top`, or to their highest if that is more. A gap is
/// blank.
std::string sparkline(std::span<const float> levels, double top, size_t width);

}  // namespace runmeter
