#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "collect/parse_process.h"
#include "collect/source.h"
#include "collect/totals.h"

namespace runmeter {

/// One process, as last read. Its identity is its id and start tick together.
class Process {
 public:
  /// Null if no such process can be seen.
  static std::unique_ptr<Process> open(const Root& root, pid_t pid);
  Process(const Root& root, pid_t pid);

  /// Reads its counters, and its memory if that can have changed or `force_memory` is set. False once it is gone.
  bool refresh(int64_t cpu_us, bool force_memory);
  /// Takes a new reading of its CPU clock alone.
  void advance_cpu(int64_t cpu_us) { cpu_us_ = std::max(cpu_us_, cpu_us); }
  /// Slow: about 10 ms for each resident GiB.
  [[nodiscard]] std::optional<Rollup> read_rollup() const;
  /// As it is now, without changing what was last read. Empty if it has ended or called exec.
  [[nodiscard]] std::optional<Footprint> peek_footprint();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] const ProcessStat& stat() const { return stat_; }
  [[nodiscard]] const Footprint& footprint() const { return footprint_; }
  [[nodiscard]] int64_t cpu_us() const { return cpu_us_; }
  [[nodiscard]] int64_t unread_cpu_us() const { return cpu_us_ - cpu_at_refresh_us_; }
  /// Its own, and those of the children that it has waited for.
  [[nodiscard]] Totals totals() const;
  [[nodiscard]] Totals children_totals() const;
  /// Why its disk I/O could not be read last time.
  [[nodiscard]] const std::optional<Error>& io_error() const { return io_error_; }

 private:
  [[nodiscard]] std::string locate(std::string_view file) const;
  void read_io();
  void read_footprint();

  const Root* root_;
  pid_t pid_;
  ProcessStat stat_;
  Footprint footprint_;
  int64_t cpu_us_ = 0;
  int64_t cpu_at_refresh_us_ = 0;
  int64_t read_bytes_ = 0;
  int64_t write_bytes_ = 0;
  std::optional<Error> io_error_;
  std::string memory_folder_;  // below /proc/PID, when the first thread has ended before the others
  PolledFile stat_file_;
  PolledFile io_file_;
  PolledFile status_file_;
};

}  // namespace runmeter
