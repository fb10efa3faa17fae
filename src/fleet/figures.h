#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "analysis/report.h"

namespace runmeter {

/// What jobs are sorted and added up by. The numbers are stored.
enum class Figure : uint8_t {
  duration,
  cpu_seconds,
  mean_cores,
  peak_cores,
  peak_bytes,
  mean_bytes,
  read_bytes,
  write_bytes,
  gpu_seconds,
  idle_gpu_seconds,
  usd,
  dependency_wait,
  queue_wait,
  worker_tail,
  transit,
};

/// Their paths in a job's JSON.
inline constexpr auto kFigureKeys = std::to_array<std::string_view>(
    {"duration_s", "cpu.seconds", "cpu.mean_cores", "cpu.peak_cores", "memory.peak_bytes", "memory.mean_bytes",
     "disk.read_bytes", "disk.write_bytes", "gpu.held_seconds", "gpu.idle_seconds", "cost.usd",
     "timing.dependency_wait_s", "timing.queue_wait_s", "timing.worker_tail_s", "timing.transit_s"});

inline constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

std::optional<Figure> find_figure(std::string_view key);
inline std::string_view key_of(Figure figure) { return kFigureKeys.at(static_cast<size_t>(figure)); }

/// NaN is not known.
struct JobFigures {
  JobFigures() { values.fill(kUnknown); }

  double& operator[](Figure figure) { return values[static_cast<size_t>(figure)]; }
  double operator[](Figure figure) const { return values[static_cast<size_t>(figure)]; }

  /// Of another recording of the same job: amounts add up, and sizes are the largest of any one.
  void join(const JobFigures& other);

  [[nodiscard]] std::string encode() const;
  static JobFigures decode(std::string_view bytes);

  std::array<double, kFigureKeys.size()> values{};
};

/// `report` has its cost.
JobFigures figures_of(const Report& report);

}  // namespace runmeter
