#include "analysis/curves.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/units.h"

namespace runmeter {
namespace {

constexpr size_t kMostPoints = 4096;
/// The kernel counts some time in ticks of 10 ms, which over less than this would read as false peaks.
constexpr int64_t kShortestPoint = 80 * kMillisecond;

}  // namespace

void Curves::Point::add(const Point& other) {
  if (other.covered_us <= 0) return;
  highest = covered_us > 0 ? std::max(highest, other.highest) : other.highest;
  area += other.area;
  covered_us += other.covered_us;
}

void Curves::halve() {
  const size_t count = ends_us.size();
  for (size_t index = 0; index < count; ++index) ends_us[index / 2] = ends_us[index];
  ends_us.resize((count + 1) / 2);
  for (auto& points : series) {
    for (size_t index = 1; index < count; ++index) {
      const auto point = std::exchange(points[index], {});
      points[index / 2].add(point);
    }
    points.resize(ends_us.size());
  }
  samples_a_point *= 2;
}

void CurveBuilder::add(std::span<const Series> series, const Block& block) {
  auto& ends = curves_.ends_us;
  // Only at a pair's end, so that the last point is not counted as full twice.
  while (ends.size() > kMostPoints) {
    if (ends.size() % 2 == 0) samples_in_last_ += curves_.samples_a_point;
    curves_.halve();
  }
  rows_.clear();
  for (const int64_t time_us : block.times_us) {
    const bool full = !ends.empty() && samples_in_last_ >= curves_.samples_a_point &&
                      ends.back() - (ends.size() > 1 ? ends[ends.size() - 2] : 0) >= kShortestPoint;
    if (ends.empty() || full) {
      ends.emplace_back();
      samples_in_last_ = 0;
    }
    ends.back() = time_us;
    ++samples_in_last_;
    rows_.push_back(static_cast<uint32_t>(ends.size() - 1));
  }
  const size_t columns = std::min(series.size(), block.columns.size());
  curves_.series.resize(std::max(curves_.series.size(), columns));
  last_.resize(curves_.series.size());
  for (auto& points : curves_.series) points.resize(ends.size());
  for (size_t index = 0; index < columns; ++index)
    add_column(series[index], block.columns[index], block.times_us, index);
  if (block.rows() > 0) previous_us_ = block.times_us.back();
}

void CurveBuilder::add_column(const Series& series, const Column& column, std::span<const int64_t> times_us,
                              size_t index) {
  auto& points = curves_.series[index];
  auto last = last_[index];
  const bool counter = series.kind == Kind::counter;
  const bool own = is_own(series);
  int64_t from_us = previous_us_;
  for (size_t row = 0; row < times_us.size(); from_us = times_us[row++]) {
    if (column.known[row] == 0) continue;
    if (own && last.time_us < 0) last = {from_us, 0};  // A job's counter stood at 0 until the job first told of it.
    const auto before = std::exchange(last, {times_us[row], column.values[row]});
    // A gauge's first reading lasts no time, but may be its peak.
    const auto span_us = static_cast<double>(std::max<int64_t>(1, times_us[row] - from_us));
    double level = series.floating ? std::bit_cast<double>(last.value) : static_cast<double>(last.value);
    if (counter) {
      // After a missing reading, when the rise happened is not known.
      if (before.time_us != from_us || times_us[row] == from_us) continue;
      level = std::max(0.0, level - static_cast<double>(before.value)) * kSecond / span_us;
    }
    if (std::isfinite(level))
      points[rows_[row]].add({level * span_us, span_us, counter && span_us < kShortestPoint ? 0 : level});
  }
  last_[index] = last;
}

Curves CurveBuilder::finish() && {
  // The last sample may come a moment after the one before it.
  auto& ends = curves_.ends_us;
  if (const size_t count = ends.size(); count > 1 && ends[count - 1] - ends[count - 2] < kShortestPoint) {
    ends.erase(ends.end() - 2);
    for (auto& points : curves_.series) {
      points[count - 2].add(points[count - 1]);
      points.pop_back();
    }
  }
  return std::move(curves_);
}

Curves curves_from(const Digest& digest) {
  if (digest.samples == 0) return {};
  const size_t count = Digest::timeline_points(digest.samples);
  const double step_us = static_cast<double>(digest.last_time_us) / static_cast<double>(count);
  Curves curves{.samples_a_point = std::max<int64_t>(1, digest.samples / static_cast<int64_t>(count))};
  for (size_t index = 1; index <= count; ++index)
    curves.ends_us.push_back(round_to_whole(step_us * static_cast<double>(index)));
  for (const auto& series : digest.series) {
    auto& points = curves.series.emplace_back(count);
    for (size_t index = 0; index < std::min(count, series.timeline.size()); ++index) {
      const double level = series.timeline[index];
      if (std::isfinite(level)) points[index] = {level * step_us, step_us, level};
    }
  }
  return curves;
}

}  // namespace runmeter
