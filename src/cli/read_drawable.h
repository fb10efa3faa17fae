#pragma once

#include <string>

#include "page/page.h"

namespace runmeter {

/// Reads a recording once, for both its report and its curves.
Result<Drawable> read_drawable(const std::string& path);

}  // namespace runmeter
