#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "collect/gpu_attribution.h"
#include "collect/running_total.h"
#include "collect/source.h"

namespace runmeter {

/// Accumulates one device's polls into samples, so that a sample holds true means and totals at any interval.
class GpuMeter {
 public:
  /// These figures held from the end of the previous span until `until_us`.
  void add_span(int64_t until_us, const GpuReading& reading, const GpuShare& share);
  /// Nothing is known until then.
  void skip_to(int64_t time_us) { cursor_us_ = time_us; }
  void add_xid() { ++xids_; }
  void add_rejected(int64_t count) { rejected_ += count; }

  /// Writes what has accumulated since the previous call, and returns the job's utilization in it.
  std::optional<int64_t> emit(Readings& readings, const std::string& device, bool reports_xids);

 private:
  struct Level {
    double area = 0;
    int64_t covered_us = 0;
    std::optional<int64_t> last;
    std::optional<size_t> column;

    void add(const std::optional<int64_t>& value, int64_t span_us);
    std::optional<int64_t> take_mean();
  };

  /// A counter that follows the driver's running total where there is one, and otherwise integrates a rate.
  struct Flow {
    RunningTotal driver;
    double sum = 0;
    bool fresh = false;
    std::optional<size_t> column;

    double add(const std::optional<int64_t>& total, const std::optional<int64_t>& rate, int64_t span_us);
  };

  void add_throttling(const GpuReading& reading, int64_t span_us);

  std::optional<int64_t> cursor_us_;
  std::array<Level, 11> levels_;
  std::array<Flow, 5> flows_;
  std::array<Flow, 4> causes_;
  Flow throttled_;
  Level job_utilization_;
  Level job_memory_;
  std::optional<int64_t> job_memory_peak_;
  int64_t xids_ = 0;
  int64_t rejected_ = 0;
  std::optional<size_t> peak_column_;
  std::optional<size_t> xid_column_;
  std::optional<size_t> rejected_column_;
};

}  // namespace runmeter
