#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace runmeter {

struct ServerSize {
  std::string architecture;
  double vcpus = 0;
  int64_t memory_bytes = 0;
  std::optional<double> gpus;  // below 1 for a slice; empty for a GPU machine whose count is not known
  std::string gpu_model;
  std::optional<int64_t> gpu_memory_bytes;  // of each
  std::optional<bool> shared_cpu;

  bool operator==(const ServerSize&) const = default;
};

struct Price {
  double usd_per_hour = 0;
  int64_t unix_day = 0;  // 0 if it has no date

  bool operator==(const Price&) const = default;
};

/// One type of server in one region.
struct Offer {
  std::string vendor;
  std::string instance_type;
  std::string region;
  ServerSize size;
  std::optional<Price> on_demand;
  std::optional<Price> spot;

  [[nodiscard]] const std::optional<Price>& price(bool as_spot) const { return as_spot ? spot : on_demand; }

  bool operator==(const Offer&) const = default;
};

}  // namespace runmeter
