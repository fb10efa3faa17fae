#include "gpu/nvml_api.h"

#include <dlfcn.h>

#include "base/format.h"

namespace runmeter::nvml {
namespace {

constexpr const char* kLibrary = "libnvidia-ml.so.1";

class Binder {
 public:
  explicit Binder(void* library) : library_(library) {}

  /// To the first of the names that the library has.
  template <class... Arguments>
  void operator()(Function<Arguments...>& function, std::initializer_list<std::string> names) const {
    for (const auto& name : names) {
      if (function.address) return;
      function.address = reinterpret_cast<Status (*)(Arguments...)>(dlsym(library_, ("nvml" + name).c_str()));
    }
  }

  void operator()(ProcessList& list, const std::string& name) const {
    (*this)(list.call, {name + "_v3", name + "_v2"});
    if (list.call.address) return;
    (*this)(list.call, {name});
    list.record_size = sizeof(ProcessV1);
  }

 private:
  void* library_;
};

void bind_readings(const Binder& bind, Api& api) {
  bind(api.utilization, {"DeviceGetUtilizationRates"});
  bind(api.samples, {"DeviceGetSamples"});
  bind(api.memory, {"DeviceGetMemoryInfo"});
  bind(api.memory_v2, {"DeviceGetMemoryInfo_v2"});
  bind(api.power, {"DeviceGetPowerUsage"});
  bind(api.power_limit, {"DeviceGetEnforcedPowerLimit"});
  bind(api.energy, {"DeviceGetTotalEnergyConsumption"});
  bind(api.temperature, {"DeviceGetTemperature"});
  bind(api.temperature_v, {"DeviceGetTemperatureV"});
  bind(api.clock, {"DeviceGetClockInfo"});
  bind(api.throttle_reasons, {"DeviceGetCurrentClocksEventReasons", "DeviceGetCurrentClocksThrottleReasons"});
  bind(api.pcie_throughput, {"DeviceGetPcieThroughput"});
  bind(api.field_values, {"DeviceGetFieldValues"});
  bind(api.compute_processes, "DeviceGetComputeRunningProcesses");
  bind(api.graphics_processes, "DeviceGetGraphicsRunningProcesses");
  bind(api.mps_processes, "DeviceGetMPSComputeRunningProcesses");
  bind(api.process_utilization, {"DeviceGetProcessUtilization"});
  bind(api.create_event_set, {"EventSetCreate"});
  bind(api.register_events, {"DeviceRegisterEvents"});
  bind(api.wait_for_event, {"EventSetWait_v2", "EventSetWait"});
  bind(api.gpm_support, {"GpmQueryDeviceSupport"});
  bind(api.gpm_allocate, {"GpmSampleAlloc"});
  bind(api.gpm_sample, {"GpmSampleGet"});
  bind(api.gpm_slice_sample, {"GpmMigSampleGet"});
  bind(api.gpm_metrics, {"GpmMetricsGet"});
}

}  // namespace

Result<Api> Api::load() {
  void* library = dlopen(kLibrary, RTLD_LAZY);
  if (library == nullptr) return fail(dlerror());
  const Binder bind(library);
  Api api;
  Function<> start;
  bind(start, {"Init_v2", "Init"});
  bind(api.count, {"DeviceGetCount_v2", "DeviceGetCount"});
  bind(api.handle_by_index, {"DeviceGetHandleByIndex_v2", "DeviceGetHandleByIndex"});
  bind(api.uuid, {"DeviceGetUUID"});
  bind(api.name, {"DeviceGetName"});
  bind(api.minor_number, {"DeviceGetMinorNumber"});
  bind(api.mig_mode, {"DeviceGetMigMode"});
  bind(api.slice_slots, {"DeviceGetMaxMigDeviceCount"});
  bind(api.slice_by_index, {"DeviceGetMigDeviceHandleByIndex"});
  bind(api.gpu_instance, {"DeviceGetGpuInstanceId"});
  bind_readings(bind, api);
  if (const Status status = start(); status != kSuccess) return fail(format("NVML did not start: {}", explain(status)));
  return api;
}

bool is_installed() {
  // With RTLD_NOLOAD, a library that is found but not loaded gives null and no error.
  dlerror();
  return dlopen(kLibrary, RTLD_LAZY | RTLD_NOLOAD) != nullptr || dlerror() == nullptr;
}

bool is_fault(Status status) {
  return status == kGpuLost || status == kResetRequired || status == kTimeout || status == kUnknown ||
         status == kGpuNotFound;
}

std::string explain(Status status) {
  switch (status) {
    case 4:
    case 17:
      return "this user may not open the GPU";
    case 9:
      return "the NVIDIA driver is not loaded";
    case kGpuLost:
      return "the GPU has dropped off the bus";
    case kResetRequired:
      return "the GPU needs a reset";
    case 18:
      return "the library and the loaded driver are of different versions, as after an upgrade without a restart";
    default:
      return format("NVML status {}", status);
  }
}

}  // namespace runmeter::nvml
