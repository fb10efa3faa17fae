#pragma once

#include <span>
#include <string>

#include "analysis/curves.h"
#include "base/result.h"
#include "render/difference_text.h"

namespace runmeter {

/// A run with what is needed to draw it.
struct Drawable {
  Report report;
  std::vector<Series> series;
  Curves curves;
};

// Each is one HTML file that needs nothing else.

/// `past` are the job's earlier runs, oldest first.
Result<std::string> render_job_page(Drawable run, std::span<const PastRun> past);
Result<std::string> render_comparison_page(const Compared& compared, Drawable before, Drawable after);

}  // namespace runmeter
