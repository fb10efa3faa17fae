#pragma once

// The files of /proc/PID. Sizes come out in bytes and times in microseconds.

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace runmeter {

/// The unit of CPU time in /proc on every architecture that we run on.
inline constexpr int64_t kTickUs = 10'000;

struct ProcessStat {
  std::string name;
  char state = '?';
  pid_t parent = 0;
  bool has_terminal = false;
  bool kernel_thread = false;
  bool forked_only = false;  // has not called exec since it was forked
  bool ignores_children = false;
  bool signals_exit = true;  // its parent gets SIGCHLD when it ends
  int64_t minor_faults = 0;
  int64_t major_faults = 0;
  int64_t system_us = 0;
  int64_t children_minor_faults = 0;  // "children" are those that it has waited for
  int64_t children_major_faults = 0;
  int64_t children_user_us = 0;
  int64_t children_system_us = 0;
  int64_t threads = 0;
  int64_t start_tick = 0;
  int64_t resident_pages = 0;
  int64_t stack_address = 0;  // kept by fork and chosen anew by exec

  [[nodiscard]] int64_t faults() const { return minor_faults + major_faults; }
  [[nodiscard]] int64_t children_faults() const { return children_minor_faults + children_major_faults; }
  /// A first thread that ends before the others also shows as a zombie.
  [[nodiscard]] bool exited() const { return state == 'Z' && threads <= 1; }
};

/// Resident memory, from status.
struct Footprint {
  int64_t anonymous = 0;
  int64_t shmem = 0;
  int64_t file = 0;
  int64_t swap = 0;
  int64_t high_water = 0;  // of anonymous, shmem and file together

  [[nodiscard]] int64_t needed() const { return anonymous + shmem; }
};

/// From smaps_rollup. A proportional size divides each page among the processes that map it.
struct Rollup {
  int64_t anonymous = 0;
  int64_t proportional_anonymous = 0;
  int64_t proportional_shmem = 0;
  int64_t shared_dirty = 0;
};

std::optional<ProcessStat> parse_process_stat(std::string_view text);
/// Empty for a process without an address space.
std::optional<Footprint> parse_footprint(std::string_view status);
std::optional<Rollup> parse_rollup(std::string_view text, const Footprint& footprint);

}  // namespace runmeter
