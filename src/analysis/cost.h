#pragma once

#include "analysis/report.h"
#include "prices/catalogue.h"

namespace runmeter {

/// The price of the server that the run had, from the catalogue or failing that the built-in table.
std::optional<Offer> find_current_offer(const Cloud& cloud, const Catalogue& catalogue);

/// An error says what is missing.
Result<Cost> cost_of(const Report& report, const Catalogue& catalogue);

}  // namespace runmeter
