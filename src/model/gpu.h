#pragma once

// What a GPU source tells the recorder. NVML, amdgpu and dcgm-exporter all come down to this.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace runmeter {

inline constexpr int64_t kWhole = 1'000'000;  // Shares are parts per million.

enum class GpuField : uint8_t {
  utilization,  // shares
  sm_active,
  sm_occupancy,
  tensor_active,
  memory_used,  // bytes
  memory_total,
  power,  // mW
  power_limit,
  temperature,  // thousandths of a degree
  sm_clock,     // MHz
  memory_clock,
  throttle_reasons,  // NVML's mask
  pcie_sent_rate,    // bytes a second
  pcie_received_rate,
  nvlink_sent_rate,
  nvlink_received_rate,
  // The driver's running totals:
  energy,  // mJ
  pcie_sent,
  pcie_received,
  nvlink_sent,
  nvlink_received,
  power_capped,  // microseconds
  thermally_slowed,
};

inline constexpr size_t kGpuFields = static_cast<size_t>(GpuField::thermally_slowed) + 1;

/// A card, or a MIG slice of one.
struct GpuIdentity {
  std::string id;       // a card's UUID; for a slice, that and "/INSTANCE", which NVML and the exporter both know
  std::string card_id;  // of a slice
  std::vector<std::string> aliases;  // a slice's MIG UUIDs
  std::string name;
  std::string vendor;            // "nvidia" or "amd"
  std::optional<int64_t> index;  // of the card, among those of its vendor that the source sees
  std::string node;              // in /dev
  bool unified = false;          // its memory is the host's
  bool reports_xids = false;
  std::vector<std::string> pods;        // that the exporter says hold it
  std::vector<std::string> batch_jobs;  // likewise

  bool operator==(const GpuIdentity&) const = default;
};

struct GpuProcess {
  int64_t pid = 0;
  std::optional<int64_t> memory_bytes;
  std::optional<int64_t> utilization;  // asked for only where the device is shared
  bool through_mps = false;            // its work shows under the MPS server's id

  bool operator==(const GpuProcess&) const = default;
};

/// Shares and rates stand for the time since the previous poll.
struct GpuReading {
  std::vector<std::optional<int64_t>> values = std::vector<std::optional<int64_t>>(kGpuFields);
  int64_t rejected = 0;  // values that no GPU could have
  bool lists_processes = false;
  std::vector<GpuProcess> processes;
  std::string failure;  // why the device as a whole could not be read

  /// Stores `raw * scale`, unless it is one of the drivers' codes for "blank" or is impossible.
  void set(GpuField field, double raw, double scale = 1);
  [[nodiscard]] const std::optional<int64_t>& get(GpuField field) const { return values[static_cast<size_t>(field)]; }

  bool operator==(const GpuReading&) const = default;
};

struct GpuXid {
  std::string device_id;
  int64_t code = 0;

  bool operator==(const GpuXid&) const = default;
};

struct GpuPoll {
  int64_t monotonic_us = 0;
  std::vector<GpuIdentity> devices;  // empty if they are as before
  std::vector<GpuReading> readings;  // one for each device, or none
  std::vector<GpuXid> xids;
  std::string problem;  // why the source, or a part of it, gives nothing

  bool operator==(const GpuPoll&) const = default;
};

inline constexpr size_t kMaxGpuDevices = 128;

}  // namespace runmeter
