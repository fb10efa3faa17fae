#include "net/price_update.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "base/format.h"
#include "base/units.h"
#include "feeds/feed.h"
#include "history/price_store.h"
#include "net/http_client.h"
#include "os/clock.h"
#include "prices/built_in.h"

namespace runmeter {
namespace {

struct Vendor {
  std::string_view name;
  Result<> (*update)(Update&);
};

constexpr std::array<Vendor, 3> kVendors = {{{"aws", update_aws}, {"gcp", update_gcp}, {"azure", update_azure}}};

/// An update makes hundreds of requests, and Azure limits their rate.
Result<std::string> fetch_patiently(const std::string& url) {
  constexpr int kTries = 5;
  constexpr HttpClient::Limits kLimits{.body_bytes = 64 * kMiB, .timeout_ms = 120'000, .compressed = true};
  for (int tries = 1;; ++tries) {
    auto answer = HttpClient::open(url, "/", kLimits).and_then([](HttpClient client) { return client.get(); });
    const int status = answer ? 0 : answer.error().code;
    if (tries == kTries || (status != 429 && status != 503)) return answer;
    std::this_thread::sleep_for(std::chrono::milliseconds(status == 429 ? 1000 << tries : 100 << tries));
  }
}

}  // namespace

Result<> update_prices(const std::string& home, const Market& market, const std::string& mirror,
                       const std::function<void(const std::string&)>& tell) {
  if (!market.vendor.empty() && std::ranges::count(kVendors, market.vendor, &Vendor::name) == 0)
    return fail(
        format("{} has no public feed; choose aws, gcp or azure, or use runmeter prices import", market.vendor));
  const auto fetch = [&](const std::string& address) {
    return fetch_patiently((mirror.empty() ? "https:/" : mirror) + (mirror.ends_with('/') ? "" : "/") + address)
        .map_error([&](const Error& error) { return Error{format("{}: {}", address, error.message), error.code}; });
  };
  PriceList known;
  if (auto copied = built_in_catalogue().copy_into(known); !copied) return copied;
  return change_prices(home, std::move(known), [&](PriceList& list) -> Result<> {
    for (const auto& vendor : kVendors) {
      if (!market.vendor.empty() && market.vendor != vendor.name) continue;
      Update update{.fetch = fetch,
                    .tell = tell,
                    .list = list,
                    .region = market.region,
                    .today = system_clock().unix_us() / kDay};
      auto updated = vendor.update(update);
      if (updated && update.prices == 0)
        updated =
            fail(market.region.empty() ? "the feed has no prices" : "the feed has no prices for " + market.region);
      if (!updated) return fail(format("{}: {}. The catalogue is unchanged", vendor.name, updated.error().message));
      tell(format("{}: {} updated", vendor.name, format_count(update.prices, "price", "prices")));
    }
    return {};
  });
}

}  // namespace runmeter
