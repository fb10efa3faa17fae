#pragma once

#include <optional>
#include <string>

#include "analysis/report.h"
#include "prices/catalogue.h"

namespace runmeter {

/// Where the user wants servers proposed. What is left out follows the machine that the job ran on, and "any" does not.
struct MarketChoice {
  std::optional<std::string> vendor;
  std::optional<std::string> region;
  std::optional<std::string> architecture;
  std::optional<std::string> gpu_vendor;
  std::optional<bool> spot;
};

/// One part of a choice as a query takes it.
std::string choose(const std::optional<std::string>& chosen, std::string_view current);

/// Fills in the advice's servers and their assumptions. `typical` is the run whose load and duration they rest on.
void propose_servers(const Report& report, const PastRun& typical, const std::optional<Cost>& cost,
                     const Catalogue& catalogue, const MarketChoice& choice, Advice& advice);

}  // namespace runmeter
