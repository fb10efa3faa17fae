#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "collect/member.h"

namespace runmeter {

/// Estimates how much distinct memory a group of processes maps, between the slow readings that would tell exactly.
/// Wherever it must guess, it guesses low, and adds to its doubt how much it may be short.
class PagePool {
 public:
  /// `share` now has `size`. Growth is taken as new pages unless `may_be_mapped_already`.
  void resize(MemoryShare& share, int64_t size, bool may_be_mapped_already) {
    const int64_t growth = size - share.size;
    sum_ += growth;
    share.size = size;
    if (growth > 0 && may_be_mapped_already) {
      share.shared += growth;
      overlap_ += growth;
      add_doubt(growth);
    } else if (growth < 0) {
      add_doubt(std::min(-growth, share.shared));
      overlap_ -= std::max<int64_t>(0, share.shared - size);
      share.shared = std::min(share.shared, size);
    }
  }

  void add_doubt(int64_t bytes) { new_doubt_ += bytes; }

  /// Ends a look, given the size of the largest share.
  void settle(int64_t largest) {
    overlap_ = std::clamp<int64_t>(overlap_, 0, sum_ - largest);
    recent_doubt_ = std::exchange(new_doubt_, 0);
    doubt_ = std::min(doubt_ + recent_doubt_, sum_ - largest);
  }

  void set_measured(int64_t total, int64_t largest) {
    overlap_ = sum_ - std::clamp(total, largest, sum_);
    doubt_ = 0;
  }

  [[nodiscard]] int64_t total() const { return sum_ - overlap_; }
  [[nodiscard]] int64_t sum() const { return sum_; }
  [[nodiscard]] int64_t doubt() const { return doubt_; }
  /// The part of the doubt that the latest look added.
  [[nodiscard]] int64_t recent_doubt() const { return recent_doubt_; }

 private:
  int64_t sum_ = 0;
  int64_t overlap_ = 0;
  int64_t doubt_ = 0;
  int64_t new_doubt_ = 0;
  int64_t recent_doubt_ = 0;
};

}  // namespace runmeter
