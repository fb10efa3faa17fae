#pragma once

#include <functional>
#include <string>

#include "base/result.h"
#include "prices/catalogue.h"

namespace runmeter {

/// Reads the vendors' public feeds into the catalogue. If any fails, the catalogue stays as it was. With a `mirror`,
/// https://HOST/PATH is fetched as MIRROR/HOST/PATH.
Result<> update_prices(const std::string& home, const Market& market, const std::string& mirror,
                       const std::function<void(const std::string&)>& tell);

}  // namespace runmeter
