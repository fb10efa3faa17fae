#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "model/run.h"
#include "model/samples.h"
#include "os/clock.h"
#include "os/root.h"

namespace runmeter {

/// Where sources put what they read. A series is added to the run when it gets its first value.
class Readings {
 public:
  explicit Readings(Run& run) : run_(run), columns_(catalogue().size()) {}

  /// Forgets the values of the previous sample.
  void begin(int64_t number, int64_t time_us);

  /// Nothing is stored for an empty value.
  void set(Metric metric, std::optional<int64_t> value);
  /// For a series of one device. `column` starts empty, and the caller keeps it for next time.
  void set(Metric metric, std::string_view device, std::optional<size_t>& column, std::optional<int64_t> value);
  void set(Series series, std::optional<size_t>& column, int64_t value);
  /// Stores the value, or else that `file` does not hold it.
  void set_from(const PolledFile& file, Metric metric, std::optional<int64_t> value);
  /// The first reason given for a metric is kept.
  void unavailable(std::initializer_list<Metric> metrics, std::string_view reason);
  void lower_bound(std::initializer_list<Metric> metrics, std::string_view reason);
  void event(Event::Type type, int64_t value) { event({.type = type, .time_us = sample_.time_us, .value = value}); }
  void event(Event event);
  std::vector<GpuDevice>& gpus() { return run_.gpus; }
  void set_programs(const std::vector<Program>& programs) { run_.programs = programs; }

  [[nodiscard]] std::optional<int64_t> get(Metric metric) const;
  [[nodiscard]] const Sample& sample() const { return sample_; }

 private:
  void add_caveats(Caveat::Type type, std::initializer_list<Metric> metrics, std::string_view reason);

  Run& run_;
  Sample sample_;
  std::vector<std::optional<size_t>> columns_;  // by Metric
};

/// The machine as the sources see it.
struct System {
  Root root;
  const Clock* clock = &system_clock();
};

enum class Moment : uint8_t { first, between, last };

/// One kind of reading. A source fails alone: what it cannot read it leaves unset, with a reason.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// Between samples, at least once a second.
  virtual void look(int64_t /*time_us*/) {}
  virtual void sample(Readings& readings, Moment moment) = 0;
};

}  // namespace runmeter
