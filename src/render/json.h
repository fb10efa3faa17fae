#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "analysis/checkup.h"
#include "analysis/gate.h"
#include "analysis/report.h"
#include "render/difference_text.h"

namespace runmeter {

enum class JsonLayout : uint8_t { indented, one_line };

std::string render_json(const Report& report, JsonLayout layout);
std::string render_json(std::span<const Checkup> checkups);
std::string render_json(const Advice& advice);
std::string render_json(std::span<const Advice> jobs);
std::string render_json(const Report& report, const std::vector<Check>& checks);
std::string render_json(const std::vector<Offer>& offers, bool spot);
std::string render_json(const Cloud& cloud);
std::string render_json(const Compared& compared);
/// With its quotation marks.
std::string to_json_string(const std::string& text);
/// One line: the report less its long parts.
std::string render_json_briefly(const Report& report);
/// {"jobs": [...]} of such lines.
std::string render_json_list(std::span<const std::string> jobs);

}  // namespace runmeter
