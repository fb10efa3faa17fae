#include "prices/catalogue.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/format.h"
#include "base/hash.h"
#include "base/scan.h"
#include "base/units.h"
#include "prices/gpu_models.h"

namespace runmeter {
namespace {

template <class T>
T read_at(std::string_view bytes, size_t offset) {
  T value;
  std::memcpy(&value, &bytes.at(offset), sizeof value);
  return value;
}

double price_of(const StoredRow& row, const Market& market) { return market.spot ? row.spot : row.on_demand; }

bool allows(std::string_view wanted, std::string_view name) {
  return wanted.empty() || equal_ignoring_case(wanted, name);
}

std::optional<Price> to_price(double usd_per_hour, int64_t day) {
  return std::isfinite(usd_per_hour) ? std::optional(Price{usd_per_hour, day}) : std::nullopt;
}

}  // namespace

Result<Catalogue> Catalogue::open(std::string_view bytes) {
  if (bytes.size() < sizeof(CatalogueHeader)) return fail("the catalogue is cut short");
  Catalogue catalogue;
  const auto& header = catalogue.header_ = read_at<CatalogueHeader>(bytes, 0);
  if (header.magic != kCatalogueMagic) return fail("not a catalogue of prices");
  if (header.version > kCatalogueVersion) return fail("the catalogue was written by a newer runmeter");
  catalogue.body_ = bytes.substr(sizeof header);
  const size_t tables = (header.types * sizeof(StoredType)) + (header.rows * sizeof(StoredRow));
  if (catalogue.body_.size() != tables + header.name_bytes) return fail("the catalogue is cut short");
  catalogue.names_ = catalogue.body_.substr(tables);
  return catalogue;
}

StoredType Catalogue::type_at(size_t index) const {
  auto type = read_at<StoredType>(body_, index * sizeof(StoredType));
  if (size_t{type.first_row} + type.rows > header_.rows) type.rows = 0;
  return type;
}

StoredRow Catalogue::row_at(size_t index) const {
  return read_at<StoredRow>(body_, (header_.types * sizeof(StoredType)) + (index * sizeof(StoredRow)));
}

std::string_view Catalogue::name_at(uint32_t offset) const {
  auto rest = names_.substr(std::min<size_t>(offset, names_.size()));
  return take_until(rest, '\0');
}

bool Catalogue::fits(const StoredType& type, const ServerQuery& query) const {
  if (type.vcpus < query.cpus || type.memory_mib * kMiB < query.memory_bytes) return false;
  if (query.gpus > 0 && type.gpus < query.gpus) return false;
  if (query.gpu_memory_bytes > 0 && type.gpu_memory_mib * kMiB < query.gpu_memory_bytes) return false;
  if (query.dedicated_cpu && (type.shared_cpu > 0 || (type.shared_cpu < 0 && type.gpus == 0))) return false;
  if (!allows(query.market.vendor, name_at(type.vendor)) || !allows(query.instance_type, name_at(type.name)) ||
      !allows(query.architecture, name_at(type.architecture)))
    return false;
  if (query.gpu_vendor.empty()) return true;
  const auto* model = type.gpus != 0 ? find_gpu_model(name_at(type.gpu_model)) : nullptr;
  return model != nullptr && allows(query.gpu_vendor, model->vendor);
}

std::optional<StoredRow> Catalogue::cheapest_row(const StoredType& type, const Market& market) const {
  std::optional<StoredRow> best;
  for (size_t index = 0; index < type.rows; ++index) {
    const auto row = row_at(type.first_row + index);
    const double price = price_of(row, market);
    if (std::isfinite(price) && (!best || price < price_of(*best, market)) &&
        allows(market.region, name_at(row.region)))
      best = row;
  }
  return best;
}

Offer Catalogue::to_offer(const StoredType& type, const StoredRow& row) const {
  Offer offer{.vendor = std::string(name_at(type.vendor)),
              .instance_type = std::string(name_at(type.name)),
              .region = std::string(name_at(row.region)),
              .size = {.architecture = std::string(name_at(type.architecture)),
                       .vcpus = type.vcpus,
                       .memory_bytes = type.memory_mib * kMiB,
                       .gpu_model = std::string(name_at(type.gpu_model))},
              .on_demand = to_price(row.on_demand, row.on_demand_day),
              .spot = to_price(row.spot, row.spot_day)};
  if (type.gpus >= 0) offer.size.gpus = type.gpus;
  if (type.gpu_memory_mib >= 0) offer.size.gpu_memory_bytes = type.gpu_memory_mib * kMiB;
  if (type.shared_cpu >= 0) offer.size.shared_cpu = type.shared_cpu > 0;
  return offer;
}

std::vector<Offer> Catalogue::find(const ServerQuery& query) const {
  struct Match {
    double price;
    StoredType type;
    StoredRow row;
  };
  const auto& market = query.market;
  std::vector<Match> best;
  for (size_t index = 0; index < header_.types && query.limit > 0; ++index) {
    const auto type = type_at(index);
    if (best.size() == query.limit &&
        (market.spot ? type.cheapest_spot : type.cheapest_on_demand) >= best.back().price) {
      if (market.spot) continue;
      break;
    }
    const auto row = fits(type, query) ? cheapest_row(type, market) : std::nullopt;
    if (!row) continue;
    const double price = price_of(*row, market);
    best.insert(std::ranges::upper_bound(best, price, {}, &Match::price), {price, type, *row});
    if (best.size() > query.limit) best.pop_back();
  }
  std::vector<Offer> offers;
  offers.reserve(best.size());
  for (const auto& match : best) offers.push_back(to_offer(match.type, match.row));
  return offers;
}

Result<> Catalogue::copy_into(PriceList& list) const {
  if (!std::ranges::equal(stable_id(body_), header_.checksum)) return fail("the catalogue is damaged");
  for (size_t index = 0; index < header_.types; ++index) {
    const auto type = type_at(index);
    for (size_t row = 0; row < type.rows; ++row) list.add(to_offer(type, row_at(type.first_row + row)));
  }
  return {};
}

std::string explain_no_match(const Catalogue& catalogue, const Market& market) {
  const auto has = [&](const Market& tried) { return !catalogue.find({.market = tried}).empty(); };
  const auto has_any = [&](const std::string& region) {
    return has({market.vendor, region, false}) || has({market.vendor, region, true});
  };
  if (!has_any("")) return format("the catalogue has no vendor '{}'", market.vendor);
  constexpr std::string_view kFix = "runmeter prices update fetches more";
  if (!has_any(market.region)) return format("the catalogue has no prices for region '{}'; {}", market.region, kFix);
  if (has(market)) return format("none of the catalogue's {} types is enough; {}", catalogue.types(), kFix);
  return market.spot ? format("the catalogue has no spot prices there; {}", kFix)
                     : "the catalogue has only spot prices there; add --spot";
}

}  // namespace runmeter
