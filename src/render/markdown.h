#pragma once

#include <string>

#include "analysis/report.h"

namespace runmeter {

std::string render_markdown(const Report& report);
/// The metric reference.
std::string render_catalogue();

}  // namespace runmeter
