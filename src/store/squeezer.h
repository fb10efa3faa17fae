#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "store/database.h"

namespace runmeter {

/// Compresses the small texts that are much alike from job to job, against a dictionary that the store keeps. Any
/// thread may use it.
class Squeezer {
 public:
  /// `make_dictionary` is called for a store that has none.
  Squeezer(Database& database, std::string (*make_dictionary)());

  [[nodiscard]] std::string squeeze(std::string_view bytes) const;
  [[nodiscard]] std::string restore(std::string_view squeezed) const;

 private:
  struct Dictionaries;

  std::shared_ptr<const Dictionaries> dictionaries_;
};

}  // namespace runmeter
