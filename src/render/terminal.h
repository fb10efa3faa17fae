#pragma once

#include <span>
#include <string>

#include "analysis/checkup.h"
#include "analysis/report.h"
#include "render/screen.h"
#include "render/summary.h"

namespace runmeter {

std::string render_terminal(const Report& report, Detail detail, ScreenStyle style);
std::string render_terminal(std::span<const Checkup> checkups, ScreenStyle style);
/// One line on how a running job is doing now, for a log.
std::string render_progress_line(const Report& report);
std::string render_terminal_list(std::span<const Report> reports, int64_t now_unix_us, ScreenStyle style);

}  // namespace runmeter
