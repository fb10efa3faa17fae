#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace runmeter {

inline constexpr size_t kMaxCaches = 64;

/// What a job asked of one cache. Empty means that the tool did not say.
struct CacheUse {
  std::string name;
  std::optional<int64_t> hits;
  std::optional<int64_t> misses;
  std::optional<int64_t> received_bytes;
  std::optional<int64_t> sent_bytes;
  std::optional<int64_t> wait_us;       // for all the lookups together
  std::optional<int64_t> stored_bytes;  // the cache's size when last told

  void add(const CacheUse& more);
  [[nodiscard]] std::optional<double> hit_share() const;
  [[nodiscard]] std::optional<double> mean_latency_s() const;

  bool operator==(const CacheUse&) const = default;
};

}  // namespace runmeter
