#include "cli/assess.h"

#include "base/format.h"
#include "cli/console.h"

namespace runmeter {

Assessor open_assessor(const MarketChoice& flags) {
  const auto loaded = load_settings();
  if (!loaded) notify(format("ignoring the settings: {}", loaded.error().message));
  return open_assessor(loaded.value_or(Settings{}), flags);
}

Assessor open_assessor(Settings settings, const MarketChoice& flags) {
  auto& market = settings.market;
  // A region belongs to its vendor.
  if (flags.vendor && flags.vendor != market.vendor) market.region.reset();
  for (const auto field :
       {&MarketChoice::vendor, &MarketChoice::region, &MarketChoice::architecture, &MarketChoice::gpu_vendor}) {
    if (flags.*field) market.*field = flags.*field;
  }
  if (flags.spot) market.spot = flags.spot;
  std::vector<std::string> notices;
  Assessor assessor(std::move(settings), notices);
  for (const auto& notice : notices) notify(notice);
  assessor.use_server(notify);
  return assessor;
}

}  // namespace runmeter
