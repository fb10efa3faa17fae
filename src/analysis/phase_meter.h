#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "model/run.h"
#include "model/samples.h"

namespace runmeter {

/// Adds up what a job used during each of its phases, as the samples come. It runs some hundred samples behind them,
/// because a mark may be dated back.
class PhaseMeter {
 public:
  void add(const Run& run, const Block& block);
  /// By the phases' numbers.
  [[nodiscard]] std::vector<PhaseDigest> digest() const;

 private:
  static constexpr size_t kFigures = 7;

  /// What happened from one sample to the next. NaN is not known.
  struct Span {
    int64_t from_us = 0;
    int64_t to_us = 0;
    std::array<float, kFigures> figures{};  // a counter's rise, or a gauge's level
  };

  struct Tally {
    std::array<double, kFigures> amounts{};
    std::array<double, kFigures> covered_us{};

    void add(const Span& span, int64_t from_us, int64_t to_us);
    void add(const Tally& other);
  };

  void take_marks(const Run& run);
  void take_column(size_t figure, const Column& column, size_t first_span);
  void settle(size_t count);

  std::vector<Phase> phases_;
  std::vector<std::optional<Tally>> tallies_;  // none for a phase that was told of too late
  size_t marks_ = 0;
  std::vector<Span> pending_;
  int64_t settled_us_ = 0;
  int64_t last_us_ = 0;
  std::array<int64_t, kFigures> totals_{};
};

}  // namespace runmeter
