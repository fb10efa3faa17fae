#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "prices/offer.h"

namespace runmeter {

/// A catalogue while it is being changed. Nothing is ever taken out of it.
class PriceList {
 public:
  /// Replaces the type's size, and those of its prices that the offer has, unless theirs is the later date.
  void add(const Offer& offer);
  void set_size(const std::string& vendor, const std::string& instance_type, const ServerSize& size);
  [[nodiscard]] const ServerSize* size_of(const std::string& vendor, const std::string& instance_type) const;
  /// Uses the size that the list already has. False if it has none.
  bool set_prices(const Offer& offer);

  [[nodiscard]] Result<std::string> encode() const;

 private:
  struct Prices {
    std::optional<Price> on_demand;
    std::optional<Price> spot;
  };
  struct Type {
    ServerSize size;
    std::map<std::string, Prices> regions;
  };

  std::map<std::pair<std::string, std::string>, Type> types_;
};

}  // namespace runmeter
