#pragma once

#include <string_view>

#include "base/result.h"
#include "prices/price_list.h"

namespace runmeter {

/// Adds a table with a row for each vendor, type and region. Returns how many rows were left out because they price
/// a type whose size is not known.
Result<int64_t> import_prices(std::string_view text, PriceList& list);

}  // namespace runmeter
