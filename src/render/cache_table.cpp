#include "render/cache_table.h"

#include "base/escape.h"
#include "base/format.h"
#include "base/units.h"

namespace runmeter {

TextTable tabulate_caches(const Report& report) {
  const auto count = [](std::optional<int64_t> number) { return number ? format("{}", *number) : ""; };
  const auto size = [](std::optional<int64_t> bytes) {
    return bytes > 0 ? format_bytes(static_cast<double>(bytes.value_or(0))) : "";
  };
  TextTable table = {{"cache", "hits", "misses", "hit rate", "latency", "received", "sent", "size"}};
  for (const auto& cache : report.caches) {
    const auto share = cache.hit_share();
    const auto latency = cache.mean_latency_s();
    table.push_back({clip(printable(cache.name), 40), count(cache.hits), count(cache.misses),
                     share ? format_percent(*share) : "", latency ? format_seconds(*latency) : "",
                     size(cache.received_bytes), size(cache.sent_bytes), size(cache.stored_bytes)});
  }
  return tidy(std::move(table));
}

}  // namespace runmeter
