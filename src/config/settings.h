#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/servers.h"
#include "analysis/thresholds.h"
#include "base/result.h"
#include "base/units.h"

namespace runmeter {

inline constexpr int64_t kDefaultHistoryLimit = kGiB;

struct Settings {
  std::optional<std::string> project;
  std::optional<int64_t> interval_us;
  std::optional<std::string> dcgm_url;
  std::optional<std::string> server;
  std::optional<bool> dedicated;
  int64_t history_limit_bytes = kDefaultHistoryLimit;
  Cloud cloud;
  MarketChoice market;
  Thresholds thresholds;
};

/// The TOML file, if there is one, and over it the RUNMETER_* variables.
Result<Settings> load_settings();
Result<Settings> parse_settings(std::string_view toml, std::string_view path);

/// The folder of the history.
Result<std::string> find_home();

}  // namespace runmeter
