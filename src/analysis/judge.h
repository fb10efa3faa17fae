#pragma once

#include <span>

#include "analysis/report.h"
#include "analysis/servers.h"
#include "analysis/thresholds.h"

namespace runmeter {

/// All that a verdict depends on besides the run.
struct Circumstances {
  const Thresholds& thresholds;
  std::span<const PastRun> past;  // the job's earlier runs, oldest first
  const Catalogue* catalogue;     // without one, nothing is priced
  const MarketChoice& market;
};

Verdict judge(const Report& report, const Circumstances& circumstances);

}  // namespace runmeter
