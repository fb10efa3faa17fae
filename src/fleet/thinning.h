#pragma once

#include <string>
#include <string_view>

#include "analysis/curves.h"

namespace runmeter {

/// Joins neighbouring points until there are at most `points`.
void thin(Curves& curves, size_t points);

/// Each point's mean and highest value, in single precision.
std::string encode_curves(const Curves& curves);
Curves decode_curves(std::string_view bytes);

}  // namespace runmeter
