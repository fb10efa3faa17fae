#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/gate.h"
#include "render/screen.h"
#include "render/summary.h"

namespace runmeter {

/// The end of a summary.
void draw_verdict(Screen& screen, const Report& report, Detail detail);

std::string render_terminal_advice(const Verdict& verdict, ScreenStyle style);
/// A line for each job.
std::string render_terminal(std::span<const Advice> jobs, ScreenStyle style);
std::string render_terminal(const Report& report, const std::vector<Check>& checks, ScreenStyle style);
std::string render_terminal(const std::vector<Offer>& offers, bool spot, ScreenStyle style);

}  // namespace runmeter
