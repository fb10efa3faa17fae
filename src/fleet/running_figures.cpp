#include "fleet/running_figures.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/units.h"
#include "format/message.h"

namespace runmeter {
namespace {

struct Followed {
  Metric metric;
  Figure figure;
  double unit = 1;
};

constexpr auto kFollowedSeries = std::to_array<Followed>({{Metric::cpu_total, Figure::cpu_seconds, kSecond},
                                                          {Metric::memory_peak, Figure::peak_bytes},
                                                          {Metric::disk_read, Figure::read_bytes},
                                                          {Metric::disk_write, Figure::write_bytes}});

}  // namespace

void RunningFigures::find_columns(const Run& run) {
  for (size_t index = 0; index < kFollowed; ++index) {
    const auto found = std::ranges::find(run.series, info(kFollowedSeries[index].metric).key, &Series::key);
    if (found != run.series.end() && !found->floating)
      columns_[index] = static_cast<int16_t>(found - run.series.begin());
  }
}

void RunningFigures::advance(JobFigures& figures, const Block& block) const {
  using enum Figure;
  for (size_t index = 0; index < kFollowed; ++index) {
    if (static_cast<size_t>(columns_[index]) >= block.columns.size()) continue;
    const auto& column = block.columns[columns_[index]];
    const auto& [metric, figure, unit] = kFollowedSeries[index];
    // A counter's highest value is its total.
    for (size_t row = 0; row < block.rows(); ++row) {
      if (column.known[row] != 0)
        figures[figure] = std::fmax(figures[figure], static_cast<double>(column.values[row]) / unit);
    }
  }
  const double seconds = to_seconds(block.times_us.back());
  // These go with the time, at the rate that the last analysis found.
  for (const auto figure : {gpu_seconds, idle_gpu_seconds, usd}) {
    if (figures[duration] > 0) figures[figure] *= seconds / figures[duration];
  }
  figures[duration] = seconds;
  if (seconds > 0) figures[mean_cores] = figures[cpu_seconds] / seconds;
}

std::string RunningFigures::encode() const { return encode_frame({.values = {columns_.begin(), columns_.end()}}); }

RunningFigures RunningFigures::decode(std::string_view bytes) {
  RunningFigures decoded;
  Sample sample;
  decode_frame(bytes, sample);
  std::ranges::transform(sample.values | std::views::take(kFollowed), decoded.columns_.begin(),
                         [](auto column) { return static_cast<int16_t>(column.value_or(-1)); });
  return decoded;
}

}  // namespace runmeter
