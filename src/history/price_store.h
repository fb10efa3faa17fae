#pragma once

#include <functional>
#include <string>

#include "os/mapped_file.h"
#include "prices/catalogue.h"

namespace runmeter {

/// The catalogue that the user imported or fetched, or the built-in table if there is none.
class PriceStore {
 public:
  PriceStore() = default;
  static Result<PriceStore> open(const std::string& home);

  [[nodiscard]] const Catalogue& catalogue() const;
  [[nodiscard]] bool built_in() const { return !stored_; }

 private:
  MappedFile file_;
  std::optional<Catalogue> stored_;
};

/// `change` gets the stored prices on top of `list`. Nothing is stored unless it succeeds, and then all at once.
Result<> change_prices(const std::string& home, PriceList list, const std::function<Result<>(PriceList&)>& change);

}  // namespace runmeter
