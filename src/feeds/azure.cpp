#include "base/format.h"
#include "base/scan.h"
#include "feeds/feed.h"
#include "import/json_lookup.h"

namespace runmeter {
namespace {

/// All regions take some hundreds.
constexpr int kMostPages = 5000;

void set_price(Update& update, const JsonValue& item) {
  const auto product = text_at(item, {"productName"});
  const auto mentions = [](const std::string& text, const char* word) { return text.find(word) != std::string::npos; };
  const auto& price = value_at(item, {"retailPrice"});
  if (mentions(product, "Windows") || mentions(product, "Cloud Services") || mentions(product, "CloudServices") ||
      mentions(text_at(item, {"meterName"}), "Low Priority") || text_at(item, {"unitOfMeasure"}) != "1 Hour" ||
      !price.is_number())
    return;
  update.set("azure", text_at(item, {"armSkuName"}), text_at(item, {"armRegionName"}),
             text_at(item, {"skuName"}).ends_with(" Spot"), {price.get<double>(), update.today});
}

}  // namespace

Result<> update_azure(Update& update) {
  learn_sizes(update, "azure", [](std::string_view type) { return type.starts_with("Standard_B"); });
  std::string query = "$filter=serviceName eq 'Virtual Machines' and priceType eq 'Consumption'";
  if (!update.region.empty()) query += format(" and armRegionName eq '{}'", update.region);
  for (int page = 1; page <= kMostPages; ++page) {
    update.tell(format("azure: page {}", page));
    for (size_t at = query.find(' '); at != std::string::npos; at = query.find(' ', at)) query.replace(at, 1, "%20");
    const auto answer = update.fetch("prices.azure.com/api/retail/prices?" + query).map(parse_json);
    if (!answer) return fail(answer.error());
    const auto& items = value_at(*answer, {"Items"});
    if (!items.is_array()) return fail("the prices are not in the layout that we know");
    for (const auto& item : items) set_price(update, item);
    // Only the link's query is taken, so that an answer cannot send us to another host.
    const auto link = text_at(*answer, {"NextPageLink"});
    if (link.empty() || items.empty()) return {};
    const auto next = link.substr(link.find('?') + 1);
    if (std::exchange(query, next) == next) break;
  }
  return fail("the pages of prices do not end");
}

}  // namespace runmeter
