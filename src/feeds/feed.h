#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/result.h"
#include "prices/price_list.h"

namespace runmeter {

/// What a vendor's feeds are read with and into.
struct Update {
  /// Fetches "HOST/PATH". An error's code is the HTTP status, where there was one.
  std::function<Result<std::string>(const std::string& address)> fetch;
  std::function<void(const std::string& news)> tell;
  PriceList& list;
  std::string region;  // empty for all
  int64_t today = 0;
  int64_t prices = 0;  // how many have been set

  /// Counts it, unless its region is not wanted, it has no price above zero, or its type has no known size.
  void set(const std::string& vendor, const std::string& type, const std::string& in_region, bool spot, Price price);
};

Result<> update_aws(Update& update);
Result<> update_gcp(Update& update);
Result<> update_azure(Update& update);

/// AWS's and Azure's own feeds do not describe GPUs, and Azure's no size at all. SkyPilot's catalogue does. Only types
/// that the list lacks are added, and without this feed the others still get their prices.
void learn_sizes(Update& update, const std::string& vendor, bool (*shares_cpu)(std::string_view type));

}  // namespace runmeter
