#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "analysis/checkup.h"
#include "analysis/gate.h"
#include "analysis/report.h"

namespace runmeter {

enum class JsonLayout : uint8_t { indented, one_line };

std::string render_json(const Report& report, JsonLayout layout);
std::string render_json(std::span<const Checkup> checkups);
std::string render_json(const Advice& advice);
std::string render_json(std::span<const Advice> jobs);
std::string render_json(const Report& report, const std::vector<Check>& checks);
std::string render_json(const std::vector<Offer>& offers, bool spot);
std::string render_json(const Cloud& cloud);
/// {"jobs": [...]}: the reports less their long parts.
std::string render_json_list(std::span<const Report> reports);

}  // namespace runmeter
