#include "model/cache_use.h"

#include <algorithm>

#include "base/units.h"

namespace runmeter {
namespace {

double lookups_of(const CacheUse& use) {
  return static_cast<double>(use.hits.value_or(0)) + static_cast<double>(use.misses.value_or(0));
}

}  // namespace

void CacheUse::add(const CacheUse& more) {
  constexpr int64_t kLargest = int64_t{1} << 61U;
  for (const auto sum :
       {&CacheUse::hits, &CacheUse::misses, &CacheUse::received_bytes, &CacheUse::sent_bytes, &CacheUse::wait_us}) {
    if (const auto amount = more.*sum)
      this->*sum = std::min((this->*sum).value_or(0) + std::min(*amount, kLargest), kLargest);
  }
  if (more.stored_bytes) stored_bytes = more.stored_bytes;
}

std::optional<double> CacheUse::hit_share() const {
  if (lookups_of(*this) <= 0) return std::nullopt;
  return static_cast<double>(hits.value_or(0)) / lookups_of(*this);
}

std::optional<double> CacheUse::mean_latency_s() const {
  if (!wait_us || lookups_of(*this) <= 0) return std::nullopt;
  return to_seconds(*wait_us) / lookups_of(*this);
}

}  // namespace runmeter
