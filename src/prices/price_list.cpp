#include "prices/price_list.h"

#include <algorithm>
#include <limits>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/format.h"
#include "base/hash.h"
#include "base/units.h"
#include "prices/catalogue_layout.h"

namespace runmeter {
namespace {

constexpr double kNoPrice = std::numeric_limits<double>::infinity();

class Names {
 public:
  uint32_t offset_of(const std::string& name) {
    const auto [entry, added] = offsets_.try_emplace(name, static_cast<uint32_t>(bytes_.size()));
    if (added) bytes_.append(name).push_back('\0');
    return entry->second;
  }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::unordered_map<std::string, uint32_t> offsets_;
  std::string bytes_;
};

template <class T>
std::string_view bytes_of(std::span<const T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

StoredType store_size(const ServerSize& size, Names& names) {
  return {.cheapest_on_demand = kNoPrice,
          .cheapest_spot = kNoPrice,
          .vcpus = size.vcpus,
          .gpus = size.gpus.value_or(-1),
          .architecture = names.offset_of(size.architecture),
          .gpu_model = names.offset_of(size.gpu_model),
          .memory_mib = static_cast<int32_t>(size.memory_bytes / kMiB),
          .gpu_memory_mib = static_cast<int32_t>(size.gpu_memory_bytes.value_or(-kMiB) / kMiB),
          .shared_cpu = size.shared_cpu ? static_cast<int16_t>(*size.shared_cpu) : int16_t{-1}};
}

}  // namespace

void PriceList::add(const Offer& offer) {
  set_size(offer.vendor, offer.instance_type, offer.size);
  set_prices(offer);
}

void PriceList::set_size(const std::string& vendor, const std::string& instance_type, const ServerSize& size) {
  types_[{vendor, instance_type}].size = size;
}

const ServerSize* PriceList::size_of(const std::string& vendor, const std::string& instance_type) const {
  const auto type = types_.find({vendor, instance_type});
  return type == types_.end() ? nullptr : &type->second.size;
}

bool PriceList::set_prices(const Offer& offer) {
  const auto type = types_.find({offer.vendor, offer.instance_type});
  if (type == types_.end()) return false;
  if (!offer.on_demand && !offer.spot) return true;
  auto& prices = type->second.regions[offer.region];
  const auto update = [](std::optional<Price>& known, const std::optional<Price>& given) {
    if (given && (!known || given->unix_day == 0 || given->unix_day >= known->unix_day)) known = given;
  };
  update(prices.on_demand, offer.on_demand);
  update(prices.spot, offer.spot);
  return true;
}

Result<std::string> PriceList::encode() const {
  Names names;
  std::vector<StoredType> types;
  std::vector<StoredRow> rows;
  for (const auto& [key, type] : types_) {
    if (type.regions.empty()) continue;
    if (type.regions.size() > std::numeric_limits<uint16_t>::max())
      return fail(format("{} is priced in more than 65,535 regions", key.second));
    auto& stored = types.emplace_back(store_size(type.size, names));
    stored.vendor = names.offset_of(key.first);
    stored.name = names.offset_of(key.second);
    stored.first_row = static_cast<uint32_t>(rows.size());
    stored.rows = static_cast<uint16_t>(type.regions.size());
    for (const auto& [region, prices] : type.regions) {
      const auto on_demand = prices.on_demand.value_or(Price{kNoPrice});
      const auto spot = prices.spot.value_or(Price{kNoPrice});
      rows.push_back({.on_demand = on_demand.usd_per_hour,
                      .spot = spot.usd_per_hour,
                      .region = names.offset_of(region),
                      .on_demand_day = static_cast<uint16_t>(on_demand.unix_day),
                      .spot_day = static_cast<uint16_t>(spot.unix_day)});
      stored.cheapest_on_demand = std::min(stored.cheapest_on_demand, on_demand.usd_per_hour);
      stored.cheapest_spot = std::min(stored.cheapest_spot, spot.usd_per_hour);
    }
  }
  std::ranges::stable_sort(types, {}, &StoredType::cheapest_on_demand);

  const auto body = std::string(bytes_of<StoredType>(types)).append(bytes_of<StoredRow>(rows)).append(names.bytes());
  CatalogueHeader header{.types = static_cast<uint32_t>(types.size()),
                         .rows = static_cast<uint32_t>(rows.size()),
                         .name_bytes = static_cast<uint32_t>(names.bytes().size())};
  std::ranges::copy(stable_id(body), header.checksum.begin());
  return std::string(bytes_of<CatalogueHeader>({&header, 1})) + body;
}

}  // namespace runmeter
