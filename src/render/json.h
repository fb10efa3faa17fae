#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "analysis/checkup.h"
#include "analysis/report.h"

namespace runmeter {

enum class JsonLayout : uint8_t { indented, one_line };

std::string render_json(const Report& report, JsonLayout layout);
std::string render_json(std::span<const Checkup> checkups);
/// {"jobs": [...]}: the reports less their long parts.
std::string render_json_list(std::span<const Report> reports);

}  // namespace runmeter
