#include "analysis/timeline.h"

#include <algorithm>
#include <limits>

#include "model/digest.h"

namespace runmeter {

void Timeline::Bucket::add(double duration, double level) {
  covered += duration;
  area += duration * level;
  highest = std::max(highest, level);
}

float Timeline::Bucket::level(Aggregate aggregate) const {
  if (covered <= 0) return std::numeric_limits<float>::quiet_NaN();
  return static_cast<float>(aggregate == Aggregate::max ? highest : area / covered);
}

void Timeline::reach(int64_t end_us) {
  while ((end_us >> width_bits_) >= kMaxBuckets) widen();
  buckets_.resize(std::max(buckets_.size(), static_cast<size_t>(end_us >> width_bits_) + 1));
}

void Timeline::add(int64_t from_us, int64_t to_us, double level) {
  // A run this short has a timeline as fine as the recent steps.
  if (to_us > (Digest::kRecentSteps << Digest::kRecentStepBits)) add_recent(from_us, to_us, level);
  while (from_us < to_us) {
    const int64_t index = from_us >> width_bits_;
    const int64_t until = std::min(to_us, (index + 1) << width_bits_);
    buckets_[index].add(static_cast<double>(until - from_us), level);
    from_us = until;
  }
}

void Timeline::add_recent(int64_t from_us, int64_t to_us, double level) {
  constexpr unsigned kBits = Digest::kRecentStepBits;
  if (const int64_t first = (to_us >> kBits) + 1 - Digest::kRecentSteps; first > first_recent_) {
    recent_.erase(recent_.begin(), recent_.begin() + std::min(first - first_recent_, std::ssize(recent_)));
    recent_.resize(Digest::kRecentSteps);
    first_recent_ = first;
  }
  for (from_us = std::max(from_us, first_recent_ << kBits); from_us < to_us;) {
    const int64_t until = std::min(to_us, ((from_us >> kBits) + 1) << kBits);
    recent_[(from_us >> kBits) - first_recent_].add(static_cast<double>(until - from_us), level);
    from_us = until;
  }
}

std::vector<float> Timeline::recent(int64_t from_us, int64_t end_us, Aggregate aggregate) const {
  std::vector<float> levels;
  for (int64_t step = from_us >> Digest::kRecentStepBits; step << Digest::kRecentStepBits < end_us; ++step) {
    const auto index = static_cast<size_t>(step - first_recent_);
    levels.push_back((index < recent_.size() ? recent_[index] : Bucket{}).level(aggregate));
  }
  return levels;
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
  levels.reserve(points);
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
    levels.push_back(sum.level(aggregate));
  }
  return levels;
}

}  // namespace runmeter
