#include "analysis/timeline.h"

#include <algorithm>
#include <limits>

namespace runmeter {

void Timeline::add(int64_t from_us, int64_t to_us, double level, Aggregate aggregate) {
  while ((to_us >> width_bits_) >= kMaxBuckets) widen();
  const auto needed = static_cast<size_t>(to_us >> width_bits_) + 1;
  if (buckets_.size() < needed) buckets_.resize(needed);
  while (from_us < to_us) {
    const int64_t index = from_us >> width_bits_;
    const int64_t until = std::min(to_us, (index + 1) << width_bits_);
    auto& bucket = buckets_[index];
    bucket.covered += static_cast<double>(until - from_us);
    bucket.area += static_cast<double>(until - from_us) * level;
    if (aggregate == Aggregate::max) bucket.highest = std::max(bucket.highest, level);
    from_us = until;
  }
}

void Timeline::widen() {
  std::vector<Bucket> wider((buckets_.size() + 1) / 2);
  for (size_t index = 0; index < buckets_.size(); ++index) {
    auto& merged = wider[index / 2];
    merged.area += buckets_[index].area;
    merged.covered += buckets_[index].covered;
    merged.highest = std::max(merged.highest, buckets_[index].highest);
  }
  buckets_ = std::move(wider);
  ++width_bits_;
}

std::vector<float> Timeline::resample(int64_t end_us, size_t points, Aggregate aggregate) const {
  const double step = static_cast<double>(end_us) / static_cast<double>(points << width_bits_);  // in buckets
  std::vector<float> levels;
  for (size_t point = 0; point < points; ++point) {
    const double from = step * static_cast<double>(point);
    const double to = from + step;
    Bucket sum;
    for (auto index = static_cast<size_t>(from); index < buckets_.size() && static_cast<double>(index) < to; ++index) {
      const double share = std::min(to, static_cast<double>(index + 1)) - std::max(from, static_cast<double>(index));
      sum.area += buckets_[index].area * share;
      sum.covered += buckets_[index].covered * share;
      sum.highest = std::max(sum.highest, buckets_[index].highest);
    }
    if (sum.covered > 0) {
      levels.push_back(static_cast<float>(aggregate == Aggregate::max ? sum.highest : sum.area / sum.covered));
    } else {
      levels.push_back(std::numeric_limits<float>::quiet_NaN());
    }
  }
  return levels;
}

}  // namespace runmeter
