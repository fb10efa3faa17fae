#pragma once

// The host-wide files of /proc. A bad field loses only that field, and extra columns are ignored.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace runmeter {

struct CpuTimes {
  std::optional<int64_t> busy_us;
  std::optional<int64_t> iowait_us;
  std::optional<int64_t> steal_us;
};

CpuTimes parse_cpu_times(std::string_view stat);

/// `line` is "some" or "full".
std::optional<int64_t> parse_stall_us(std::string_view pressure, std::string_view line);

/// One device's counters in both directions: sectors for a disk, bytes for a link.
struct Traffic {
  std::string_view device;
  std::optional<int64_t> in;
  std::optional<int64_t> out;
};

Traffic parse_diskstats_line(std::string_view line);
/// The device is empty for a heading.
Traffic parse_net_dev_line(std::string_view line);

/// "0-3,8" is 5.
std::optional<int64_t> count_cpu_list(std::string_view list);

struct Mount {
  std::string device;  // major:minor
  std::string root;    // the folder of the filesystem that is mounted
  std::string point;
  std::string type;
  std::string source;
  std::string options;  // of the filesystem
};

std::vector<Mount> parse_mountinfo(std::string_view text);

/// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);

}  // namespace runmeter
