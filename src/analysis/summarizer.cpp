#include "analysis/summarizer.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/units.h"

namespace runmeter {
namespace {

/// The kernel reports some CPU time in steps of 10 ms, which over one 0.1 s sample would read as a false peak.
constexpr int64_t kPeakWindow = 450 * kMillisecond;

double rise(int64_t from, int64_t to) { return to > from ? static_cast<double>(to) - static_cast<double>(from) : 0; }

}  // namespace

void Summarizer::add(const Run& run, const Block& block) {
  phases_.add(run, block);
  const auto& series = run.series;
  const size_t columns = std::min(series.size(), block.columns.size());
  tallies_.resize(std::max(tallies_.size(), columns));
  for (size_t index = 0; index < columns; ++index) {
    auto& tally = tallies_[index];
    tally.kind = series[index].kind;
    tally.aggregate = series[index].aggregate;
    if (!tally.profiler && series[index].key == info(Metric::cpu_total).key) tally.profiler.emplace();
    if (block.rows() > 0) tally.timeline.reach(block.times_us.back());
    const bool floating = series[index].floating;
    const auto& column = block.columns[index];
    int64_t previous_us = last_time_us_;
    for (size_t row = 0; row < block.rows(); previous_us = block.times_us[row++]) {
      if (column.known[row] == 0) continue;
      const Point point{.time_us = block.times_us[row], .value = column.values[row]};
      if (tally.kind == Kind::counter) {
        if (!tally.seen && is_own(series[index])) tally.last = {.time_us = previous_us};
        tally.add_counter(point, previous_us);
      } else {
        tally.add_gauge(previous_us, point.time_us,
                        floating ? std::bit_cast<double>(point.value) : static_cast<double>(point.value));
      }
      tally.last = point;
      tally.seen = true;
    }
  }
  samples_ += std::ssize(block.times_us);
  if (block.rows() > 0) last_time_us_ = block.times_us.back();
}

void Summarizer::Tally::add_counter(Point point, int64_t previous_sample_us) {
  // After a missing reading the total is still right, but when the rise happened is not known.
  if (last.time_us != previous_sample_us) {
    if (seen) {
      area += rise(last.value, point.value) * kSecond;
      covered_us += static_cast<double>(point.time_us - last.time_us);
    }
    window.clear();
    return;
  }
  if (point.time_us == last.time_us) return;
  const double rate = rise(last.value, point.value) / to_seconds(point.time_us - last.time_us);
  if (covered_us == 0) first = rate;
  add_span(last.time_us, point.time_us, rate);
  if (profiler) profiler->add(rate / kSecond, to_seconds(point.time_us - last.time_us));
  if (point.time_us - last.time_us >= kPeakWindow) {
    peak = std::max(peak, rate);
    window.clear();
    return;
  }
  if (window.empty() || last.time_us - window.back().time_us >= kPeakWindow / 16) window.push_back(last);
  while (window.size() > 1 && point.time_us - window[1].time_us >= kPeakWindow) window.erase(window.begin());
  const auto& start = window.front();
  if (point.time_us - start.time_us < kPeakWindow) return;
  peak = std::max(peak, rise(start.value, point.value) / to_seconds(point.time_us - start.time_us));
}

void Summarizer::Tally::add_gauge(int64_t from_us, int64_t to_us, double level) {
  latest = level;
  if (!std::isfinite(level)) return;
  if (!std::exchange(seen_finite, true)) first = peak = level;
  peak = std::max(peak, level);
  add_span(from_us, to_us, level);
}

void Summarizer::Tally::add_span(int64_t from_us, int64_t to_us, double level) {
  latest = level;
  area += level * static_cast<double>(to_us - from_us);
  covered_us += static_cast<double>(to_us - from_us);
  timeline.add(from_us, to_us, level);
}

Digest Summarizer::digest() const {
  Digest digest{.samples = samples_, .last_time_us = last_time_us_, .phases = phases_.digest()};
  const auto points = Digest::timeline_points(samples_);
  if (const int64_t steps = (last_time_us_ >> Digest::kRecentStepBits) + 1; steps > 2 * Digest::kRecentSteps) {
    digest.recent_from_us = (steps - Digest::kRecentSteps) << Digest::kRecentStepBits;
  }
  digest.series.reserve(tallies_.size());
  for (const auto& tally : tallies_) {
    auto& entry = digest.series.emplace_back();
    if (!tally.seen) continue;
    if (tally.kind == Kind::counter) {
      entry.total = tally.last.value;
      if (tally.covered_us == 0) continue;
    }
    entry.latest = tally.latest;
    if (tally.kind == Kind::gauge && !tally.seen_finite) continue;
    const double mean = tally.covered_us > 0 ? tally.area / tally.covered_us : tally.first;
    entry.mean = mean;
    entry.peak = tally.kind == Kind::counter ? std::max(tally.peak, mean) : tally.peak;
    entry.first = tally.first;
    entry.timeline = tally.timeline.resample(last_time_us_, points, tally.aggregate);
    if (digest.recent_from_us)
      entry.recent = tally.timeline.recent(*digest.recent_from_us, last_time_us_, tally.aggregate);
    if (tally.profiler) entry.profile = tally.profiler->profile();
  }
  return digest;
}

}  // namespace runmeter
