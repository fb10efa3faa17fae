#include "analysis/phase_meter.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace runmeter {
namespace {

struct Figure {
  Metric metric;
  std::optional<double> PhaseDigest::* result;
};

constexpr auto kMeasured = std::to_array<Figure>({{Metric::cpu_total, &PhaseDigest::cpu_us},
                                                  {Metric::disk_read, &PhaseDigest::read_bytes},
                                                  {Metric::disk_write, &PhaseDigest::write_bytes},
                                                  {Metric::network_received, &PhaseDigest::received_bytes},
                                                  {Metric::network_sent, &PhaseDigest::sent_bytes},
                                                  {Metric::memory_peak, &PhaseDigest::peak_bytes},
                                                  {Metric::gpu_usage, &PhaseDigest::gpu_usage_ppm}});
constexpr size_t kPeak = 5;
constexpr size_t kMean = 6;
constexpr size_t kLag = 256;

/// An imported series may have only the memory in use.
std::optional<size_t> column_of(const Run& run, Metric metric) {
  for (const auto tried : {metric, metric == Metric::memory_peak ? Metric::memory_used : metric}) {
    const auto found = std::ranges::find(run.series, info(tried).key, &Series::key);
    if (found != run.series.end()) return found - run.series.begin();
  }
  return std::nullopt;
}

}  // namespace

void PhaseMeter::Tally::add(const Span& span, int64_t from_us, int64_t to_us) {
  const auto overlap = static_cast<double>(std::min(span.to_us, to_us) - std::max(span.from_us, from_us));
  const auto length = static_cast<double>(span.to_us - span.from_us);
  if (overlap <= 0) return;
  for (size_t index = 0; index < kFigures; ++index) {
    const double figure = span.figures.at(index);
    // The sample at a phase's edge is taken a moment late, and its peak is that of the phase before.
    const bool sliver = 2 * overlap < std::min(length, static_cast<double>(to_us - from_us));
    if (std::isnan(figure) || (index == kPeak && sliver)) continue;
    auto& amount = amounts.at(index);
    amount = index == kPeak ? std::max(amount, figure) : amount + (figure * overlap / (index == kMean ? 1 : length));
    covered_us.at(index) += overlap;
  }
}

void PhaseMeter::Tally::add(const Tally& other) {
  for (size_t index = 0; index < kFigures; ++index) {
    auto& amount = amounts.at(index);
    amount = index == kPeak ? std::max(amount, other.amounts.at(index)) : amount + other.amounts.at(index);
    covered_us.at(index) += other.covered_us.at(index);
  }
}

void PhaseMeter::take_marks(const Run& run) {
  const auto marks = std::span(run.phase_marks).subspan(std::min(marks_, run.phase_marks.size()));
  marks_ = run.phase_marks.size();
  apply_marks(marks, phases_);
  tallies_.resize(phases_.size(), Tally{});
  for (const auto& mark : marks) {
    if (static_cast<size_t>(mark.phase) < tallies_.size() && mark.time_us < settled_us_) tallies_[mark.phase].reset();
  }
}

void PhaseMeter::take_column(size_t figure, const Column& column, size_t first_span) {
  auto& total = totals_.at(figure);
  for (size_t row = 0; row < column.values.size(); ++row) {
    if (column.known[row] == 0) continue;
    const auto value = static_cast<double>(column.values[row]);
    const double before = figure < kPeak ? static_cast<double>(std::exchange(total, column.values[row])) : 0;
    pending_[first_span + row].figures.at(figure) = static_cast<float>(std::max(0.0, value - before));
  }
}

void PhaseMeter::add(const Run& run, const Block& block) {
  static_assert(kMeasured.size() == kFigures);
  take_marks(run);
  const size_t first_span = pending_.size();
  for (const int64_t time_us : block.times_us) {
    pending_.push_back({.from_us = std::exchange(last_us_, time_us), .to_us = time_us});
    pending_.back().figures.fill(std::numeric_limits<float>::quiet_NaN());
  }
  for (size_t figure = 0; figure < kFigures; ++figure) {
    const auto column = column_of(run, kMeasured.at(figure).metric);
    if (column && *column < block.columns.size()) take_column(figure, block.columns[*column], first_span);
  }
  if (pending_.size() >= 2 * kLag) settle(pending_.size() - kLag);
}

void PhaseMeter::settle(size_t count) {
  if (count == 0) return;
  const auto spans = std::span(pending_).first(count);
  const int64_t from_us = std::exchange(settled_us_, spans.back().to_us);
  std::optional<Tally> whole;  // shared by the phases that outlast these spans
  for (size_t index = 0; index < phases_.size(); ++index) {
    auto& tally = tallies_[index];
    const auto& phase = phases_[index];
    const int64_t end_us = phase.to_us.value_or(std::numeric_limits<int64_t>::max());
    if (!tally || end_us <= from_us || phase.from_us >= settled_us_) continue;
    const bool outlasts = phase.from_us <= from_us && end_us >= settled_us_;
    if (outlasts && whole) {
      tally->add(*whole);
      continue;
    }
    Tally part;
    for (const auto& span : spans) part.add(span, phase.from_us, end_us);
    tally->add(part);
    if (outlasts) whole = part;
  }
  pending_.erase(pending_.begin(), pending_.begin() + static_cast<ptrdiff_t>(count));
}

std::vector<PhaseDigest> PhaseMeter::digest() const {
  if (phases_.empty()) return {};
  auto finished = *this;
  finished.settle(pending_.size());
  std::vector<PhaseDigest> digests(phases_.size());
  for (size_t phase = 0; phase < phases_.size(); ++phase) {
    const auto tally = finished.tallies_[phase].value_or(Tally{});
    for (size_t index = 0; index < kFigures; ++index) {
      const double covered_us = tally.covered_us.at(index);
      if (covered_us > 0)
        digests[phase].*kMeasured.at(index).result = tally.amounts.at(index) / (index == kMean ? covered_us : 1);
    }
  }
  return digests;
}

}  // namespace runmeter
