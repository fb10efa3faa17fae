#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace runmeter {

/// When the rules speak. docs/findings.md says what each is.
struct Thresholds {
  double shortest_job = 60;  // seconds
  double warm_up = 300;
  double sustained = 60;
  double growth_time = 600;
  double stall_time = 600;
  double sustained_share = 0.25;  // shares
  double gpu_low = 0.10;
  double gpu_saturated = 0.90;
  double gpu_imbalance = 0.25;
  double gpu_memory_low = 0.10;
  double gpu_memory_full = 0.95;
  double gpu_occupancy_low = 0.20;
  double gpu_throttled = 0.05;
  double gpu_starved = 0.40;
  double gpu_stall_power = 0.40;
  double cpu_unused = 0.25;
  double cpu_throttled = 0.20;
  double memory_unused = 0.25;
  double memory_near_limit = 0.92;
  double growth = 0.20;
  double io_stalled = 0.25;
  double disk_free = 0.05;
  double regression = 0.30;
  std::vector<std::string> ignored;
};

/// `text` is a time such as "5m", or a share such as "0.1" or "10%".
Result<> set_threshold(Thresholds& thresholds, std::string_view key, std::string_view text);

}  // namespace runmeter
