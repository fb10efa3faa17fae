#pragma once

// Our own declarations of the parts of NVML that we use. A test compares their layout with NVIDIA's header.

#include <array>
#include <cstdint>
#include <string>

#include "base/result.h"

namespace runmeter::nvml {

using Status = int32_t;
using Handle = void*;

inline constexpr Status kSuccess = 0;
inline constexpr Status kNotSupported = 3;
inline constexpr Status kNotFound = 6;
inline constexpr Status kBufferTooSmall = 7;
inline constexpr Status kTimeout = 10;
inline constexpr Status kFunctionNotFound = 13;
inline constexpr Status kGpuLost = 15;
inline constexpr Status kResetRequired = 16;
inline constexpr Status kGpuNotFound = 28;
inline constexpr Status kUnknown = 999;

template <class T>
constexpr uint32_t versioned(uint32_t version) {
  return static_cast<uint32_t>(sizeof(T)) | (version << 24U);
}

struct Utilization {
  uint32_t gpu;
  uint32_t memory;
};

struct Memory {
  uint64_t total;
  uint64_t free;
  uint64_t used;  // with the driver's reserve
};

struct MemoryV2 {
  uint32_t version;
  uint64_t total;
  uint64_t reserved;
  uint64_t free;
  uint64_t used;
};

struct Temperature {
  uint32_t version;
  uint32_t sensor;
  int32_t celsius;
};

struct BufferedSample {
  uint64_t time_us;
  uint32_t value;
  uint32_t rest_of_union;
};

struct ProcessV1 {
  uint32_t pid;
  uint64_t memory_bytes;
};

struct ProcessV2 {
  uint32_t pid;
  uint64_t memory_bytes;
  uint32_t gpu_instance;
  uint32_t compute_instance;
};

struct ProcessSample {
  uint32_t pid;
  uint64_t time_us;
  uint32_t sm;
  uint32_t memory;
  uint32_t encoder;
  uint32_t decoder;
};

struct FieldValue {
  uint32_t field;
  uint32_t scope;
  int64_t time_us;
  int64_t latency_us;
  uint32_t type;
  Status status;
  uint64_t value;
};

struct EventData {
  Handle device;
  uint64_t type;
  uint64_t xid;
  uint32_t gpu_instance;
  uint32_t compute_instance;
};

struct GpmSupport {
  uint32_t version;
  uint32_t supported;
};

struct GpmMetric {
  uint32_t id;
  Status status;
  double value;
  std::array<char*, 3> names;
};

struct GpmRequest {
  uint32_t version;
  uint32_t count;
  Handle earlier;
  Handle later;
  std::array<GpmMetric, 512> metrics;  // NVIDIA's array grows from release to release, under the same version.
};

inline constexpr uint32_t kUtilizationSamples = 1;
inline constexpr uint32_t kSmClock = 1;
inline constexpr uint32_t kMemoryClock = 2;
inline constexpr uint64_t kXidEvents = 0x8;
inline constexpr uint32_t kAll = 0xffffffff;

inline constexpr uint32_t kFieldPowerCapped = 74;
inline constexpr uint32_t kFieldThermal = 75;
inline constexpr uint32_t kFieldNvlinkSent = 138;
inline constexpr uint32_t kFieldNvlinkReceived = 139;
inline constexpr uint32_t kFieldPcieSent = 197;
inline constexpr uint32_t kFieldPcieReceived = 198;

/// A function that the installed driver may lack.
template <class... Arguments>
struct Function {
  Status (*address)(Arguments...) = nullptr;

  Status operator()(Arguments... arguments) const { return address ? address(arguments...) : kFunctionNotFound; }
};

struct ProcessList {
  Function<Handle, uint32_t*, void*> call;
  size_t record_size = sizeof(ProcessV2);
};

struct Api {
  /// Loads and starts the library.
  static Result<Api> load();

  Function<uint32_t*> count;
  Function<uint32_t, Handle*> handle_by_index;
  Function<Handle, char*, uint32_t> uuid;
  Function<Handle, char*, uint32_t> name;
  Function<Handle, uint32_t*> minor_number;

  Function<Handle, Utilization*> utilization;
  Function<Handle, uint32_t, uint64_t, uint32_t*, uint32_t*, BufferedSample*> samples;
  Function<Handle, Memory*> memory;
  Function<Handle, MemoryV2*> memory_v2;
  Function<Handle, uint32_t*> power;
  Function<Handle, uint32_t*> power_limit;
  Function<Handle, uint64_t*> energy;
  Function<Handle, uint32_t, uint32_t*> temperature;
  Function<Handle, Temperature*> temperature_v;
  Function<Handle, uint32_t, uint32_t*> clock;
  Function<Handle, uint64_t*> throttle_reasons;
  Function<Handle, uint32_t, uint32_t*> pcie_throughput;
  Function<Handle, int32_t, FieldValue*> field_values;

  ProcessList compute_processes;
  ProcessList graphics_processes;
  ProcessList mps_processes;
  Function<Handle, ProcessSample*, uint32_t*, uint64_t> process_utilization;

  Function<Handle*> create_event_set;
  Function<Handle, uint64_t, Handle> register_events;
  Function<Handle, EventData*, uint32_t> wait_for_event;

  Function<Handle, GpmSupport*> gpm_support;
  Function<Handle*> gpm_allocate;
  Function<Handle, Handle> gpm_sample;
  Function<Handle, uint32_t, Handle> gpm_slice_sample;
  Function<GpmRequest*> gpm_metrics;

  Function<Handle, uint32_t*, uint32_t*> mig_mode;
  Function<Handle, uint32_t*> slice_slots;
  Function<Handle, uint32_t, Handle*> slice_by_index;
  Function<Handle, uint32_t*> gpu_instance;
};

/// Without loading it.
bool is_installed();
/// As opposed to success, or a figure that is not offered to us.
bool is_fault(Status status);
std::string explain(Status status);

}  // namespace runmeter::nvml
