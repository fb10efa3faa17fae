#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "prices/catalogue_layout.h"
#include "prices/price_list.h"

namespace runmeter {

/// Where servers are looked for. Empty means anywhere.
struct Market {
  std::string vendor;
  std::string region;
  bool spot = false;
};

/// The least that a server must have.
struct ServerQuery {
  Market market;
  std::string instance_type;
  std::string architecture;
  double cpus = 0;
  int64_t memory_bytes = 0;
  double gpus = 0;
  int64_t gpu_memory_bytes = 0;  // of each
  std::string gpu_vendor;
  bool dedicated_cpu = false;
  size_t limit = 1;
};

/// Searches an encoded PriceList in place. The bytes must outlive it.
class Catalogue {
 public:
  static Result<Catalogue> open(std::string_view bytes);

  /// The cheapest types that fit, cheapest first, each in its cheapest region.
  [[nodiscard]] std::vector<Offer> find(const ServerQuery& query) const;
  /// Checks every byte first.
  Result<> copy_into(PriceList& list) const;

  [[nodiscard]] int64_t types() const { return header_.types; }
  [[nodiscard]] int64_t rows() const { return header_.rows; }

 private:
  [[nodiscard]] StoredType type_at(size_t index) const;
  [[nodiscard]] StoredRow row_at(size_t index) const;
  [[nodiscard]] std::string_view name_at(uint32_t offset) const;
  [[nodiscard]] bool fits(const StoredType& type, const ServerQuery& query) const;
  [[nodiscard]] std::optional<StoredRow> cheapest_row(const StoredType& type, const Market& market) const;
  [[nodiscard]] Offer to_offer(const StoredType& type, const StoredRow& row) const;

  CatalogueHeader header_;
  std::string_view body_;
  std::string_view names_;
};

/// Why a search of this market may have found nothing, and what to do.
std::string explain_no_match(const Catalogue& catalogue, const Market& market);

}  // namespace runmeter
