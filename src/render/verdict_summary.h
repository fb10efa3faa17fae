#pragma once

// What a verdict says, apart from how a terminal or Markdown lays it out. Its text is not yet escaped.

#include <optional>
#include <string>
#include <vector>

#include "analysis/report.h"
#include "render/text_table.h"

namespace runmeter {

/// "4 CPUs, 12 GiB and 1 GPU with 10 GiB".
std::string describe_request(const Advice& advice);
/// "Next time request 4 CPUs and 12 GiB (from 3 runs; about 2% slower).", or why there is no advice.
std::string describe_advice(const Verdict& verdict);
/// This run's cost and the cheapest server that fits, as far as they are known.
std::string describe_cost(const Verdict& verdict);
/// How the advice and the prices were arrived at.
std::vector<std::string> explain_advice(const Verdict& verdict);

TextTable tabulate_history(const Report& report);
TextTable tabulate_proposals(const Advice& advice);
TextTable tabulate_offers(const std::vector<Offer>& offers, bool spot);

}  // namespace runmeter
