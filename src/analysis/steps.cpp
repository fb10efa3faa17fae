#include "analysis/steps.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/units.h"

namespace runmeter {
namespace {

struct Mean {
  double sum = 0;
  double weight = 0;

  void add(double value, double seconds) {
    sum += value * seconds;
    weight += seconds;
  }
  [[nodiscard]] double value() const { return sum / weight; }
};

}  // namespace

std::optional<double> Step::level(const Usage& usage) const {
  const auto& levels = recent ? usage.recent : usage.timeline;
  return index < levels.size() && !std::isnan(levels[index]) ? std::optional<double>(levels[index]) : std::nullopt;
}

Steps::Steps(const Report& report, const Thresholds& thresholds)
    : thresholds_(thresholds),
      duration_s_(report.duration_s),
      from_s_(report.state == State::running ? thresholds.warm_up : std::min(thresholds.warm_up, duration_s_ / 4)),
      long_enough_(duration_s_ - (report.state == State::running ? from_s_ : 0) >= thresholds.shortest_job),
      running_(report.state == State::running) {
  if (!long_enough_) return;
  const auto add = [&](Step step) {
    step.from_s = std::max(step.from_s, from_s_);
    if (step.to_s > step.from_s) steps_.push_back(step);
  };
  const double end_s = report.last_sample_s;
  const double recent_s = std::min(end_s, report.recent_from_s.value_or(end_s));
  const size_t points = Digest::timeline_points(report.samples);
  const double width = end_s / static_cast<double>(points);
  for (size_t index = 0; index < points; ++index) {
    const double from = width * static_cast<double>(index);
    add({.from_s = from, .to_s = std::min(from + width, recent_s), .index = index});
  }
  constexpr double kRecentWidth = to_seconds(int64_t{1} << Digest::kRecentStepBits);
  for (size_t index = 0; index < Digest::kRecentSteps; ++index) {
    const double from = recent_s + (kRecentWidth * static_cast<double>(index));
    add({.from_s = from, .to_s = std::min(from + kRecentWidth, end_s), .index = index, .recent = true});
  }
  if (report.gpu) wait_for_gpus(*report.gpu);
}

/// A short job's warm-up may be most of it. It ends when the GPUs take up their work.
void Steps::wait_for_gpus(const GpuUse& gpu) {
  const auto first = std::ranges::find_if(steps_, [&](const Step& step) {
    return std::ranges::any_of(gpu.devices,
                               [&](const auto& use) { return step.level(use.utilization) >= thresholds_.gpu_starved; });
  });
  if (first == steps_.end() || first->from_s > thresholds_.warm_up) return;
  from_s_ = first->from_s;
  steps_.erase(steps_.begin(), first);
}

std::optional<double> Steps::mean(const Usage& usage) const {
  if (usage.timeline.empty()) return usage.mean;
  Mean mean;
  for (const auto& step : steps_) {
    if (const auto level = step.level(usage)) mean.add(*level, step.seconds());
  }
  return mean.weight > 0 ? std::optional(mean.value()) : std::nullopt;
}

std::optional<std::pair<double, double>> Steps::range(const Usage& usage) const {
  std::optional<std::pair<double, double>> range;
  for (const auto& step : steps_) {
    const auto level = step.level(usage);
    if (!level) continue;
    const auto [low, high] = range.value_or(std::pair{*level, *level});
    range = {std::min(low, *level), std::max(high, *level)};
  }
  return range;
}

Stretch Steps::all(const Condition& condition) const {
  Stretch stretch;
  for (const auto& step : steps_) {
    if (!condition(step)) continue;
    stretch = {stretch.seconds > 0 ? stretch.from_s : step.from_s, step.to_s, stretch.seconds + step.seconds()};
  }
  return stretch;
}

Stretch Steps::longest(const Condition& condition) const {
  Stretch best;
  Stretch current;
  for (const auto& step : steps_) {
    if (condition(step)) {
      current = {current.seconds > 0 ? current.from_s : step.from_s, step.to_s, current.seconds + step.seconds()};
    } else {
      current = {};
    }
    if (current.seconds > best.seconds) best = current;
  }
  return best;
}

bool Steps::is_sustained(const Stretch& stretch) const {
  const bool warm_up = stretch.to_s <= thresholds_.warm_up && stretch.to_s < 0.95 * duration_s_;
  return stretch.seconds > 0 && !warm_up &&
         stretch.seconds >= std::max(thresholds_.sustained, thresholds_.sustained_share * duration_s_);
}

/// A job that has ended may have let its memory go for a last step, such as an upload.
double Steps::end_of_rise(const Usage& usage) const {
  const auto highest = std::ranges::max_element(steps_, {}, [&](const Step& step) { return step.level(usage); });
  if (running_ || highest == steps_.end() || highest->to_s < 0.85 * duration_s_) return duration_s_;
  return steps_.back().level(usage) < 0.8 * highest->level(usage).value_or(0) ? highest->to_s : duration_s_;
}

std::optional<Trend> Steps::steady_rise(const Usage& usage, std::optional<double> limit) const {
  const double to_s = end_of_rise(usage);
  // A leak may begin late.
  for (const double part : {1.0, 0.5, 0.25}) {
    const auto trend = fit_line(usage, to_s - (part * (to_s - from_s_)), to_s);
    if (!trend) continue;
    const double rise = trend->last - trend->first;
    const bool large = rise >= thresholds_.growth * trend->first || (limit && rise >= (*limit - trend->first) / 2);
    const auto as_high_before = all(
        [&](const Step& step) { return step.to_s <= trend->from_s && step.level(usage) > trend->last - (rise / 2); });
    if (large && rise >= 256 * kMiB && as_high_before.seconds == 0) return trend;
  }
  return std::nullopt;
}

std::optional<Trend> Steps::fit_line(const Usage& usage, double from_s, double to_s) const {
  constexpr size_t kParts = 5;
  const double span_s = to_s - from_s;
  if (span_s <= 0 || span_s < thresholds_.growth_time) return std::nullopt;
  std::array<Mean, kParts> levels;
  std::array<Mean, kParts> times;
  for (const auto& step : steps_) {
    const double middle_s = (step.from_s + step.to_s) / 2;
    const auto level = step.level(usage);
    if (!level || middle_s < from_s || middle_s > to_s) continue;
    const auto part = std::min(kParts - 1, static_cast<size_t>((middle_s - from_s) / span_s * kParts));
    levels.at(part).add(*level, step.seconds());
    times.at(part).add(middle_s, step.seconds());
  }
  if (std::ranges::count(levels, 0, &Mean::weight) > 0) return std::nullopt;
  const auto slope = [&](size_t from, size_t to) {
    return (levels.at(to).value() - levels.at(from).value()) / (times.at(to).value() - times.at(from).value());
  };
  const double per_second = slope(0, kParts - 1);
  for (size_t part = 1; part < kParts; ++part) {
    if (slope(part - 1, part) <= std::max(0.0, per_second * 0.4)) return std::nullopt;
  }
  const double first = std::max(0.0, levels.front().value() - (per_second * (times.front().value() - from_s)));
  const Trend trend{
      .from_s = from_s, .to_s = to_s, .first = first, .last = first + (per_second * span_s), .per_second = per_second};
  const double rise = trend.last - trend.first;
  // A working set that swings as much as it rises has only happened to line up.
  const auto astray = all([&](const Step& step) {
    const double expected = first + (per_second * (((step.from_s + step.to_s) / 2) - from_s));
    return step.from_s >= from_s && step.to_s <= to_s &&
           std::abs(step.level(usage).value_or(expected) - expected) > rise / 4;
  });
  if (astray.seconds > span_s / 10) return std::nullopt;
  return trend;
}

}  // namespace runmeter
