#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "model/gpu.h"

namespace runmeter {

/// Turns one dcgm-exporter's successive scrapes into polls. Names and labels of every version give the same result.
class DcgmScrapes {
 public:
  GpuPoll read(std::string_view text, int64_t now_us);

  /// What a scrape says of one device beside its reading.
  struct Extras {
    std::optional<int64_t> latest_xid;      // stays after recovery, so only a change is news
    std::map<int64_t, int64_t> xid_counts;  // by code
    bool counts_xids = false;
    std::optional<double> energy;
  };

 private:
  struct FirstStep {
    int64_t first = 0;
    std::optional<int64_t> before_job;
  };

  struct Memory {
    Extras extras;
    int64_t energy_moved_us = 0;
    int64_t first_seen_us = 0;
    std::map<GpuField, FirstStep> totals;
  };

  void follow(const GpuIdentity& device, GpuReading& reading, Extras now, GpuPoll& poll);

  std::map<std::string, Memory> by_device_;
};

}  // namespace runmeter
