#pragma once

#include <string_view>

#include "prices/catalogue.h"

namespace runmeter {

/// Common types in one main region of each vendor, so that advice works offline.
const Catalogue& built_in_catalogue();

/// The region in which the built-in table prices a vendor. Empty for other vendors.
std::string_view main_region(std::string_view vendor);

}  // namespace runmeter
