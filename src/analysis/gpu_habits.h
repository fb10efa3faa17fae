#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/steps.h"

namespace runmeter {

using GpuList = std::vector<const GpuDeviceUse*>;

/// Those of the job's devices that meet the condition.
GpuList gpus_where(const Report& report, const std::function<bool(const GpuDeviceUse&)>& condition);
/// All but those that are known to have done no work.
GpuList used_gpus(const Report& report, const Steps& steps);

/// Starting a context gives a blip of load, which is not use.
bool is_unused(const GpuDeviceUse& use, const Steps& steps);
/// Most of the device was taken at the start and never changed, as JAX, TensorFlow and vLLM do. The real need is
/// hidden.
bool is_preallocated(const GpuDeviceUse& use, const Steps& steps);

/// The mean over the devices that have a reading.
std::optional<double> utilization_at(const GpuList& gpus, const Step& step);
std::optional<double> mean_utilization(const GpuList& gpus, const Steps& steps);

/// "GPU 1 and GPU 3".
std::string name_gpus(const GpuList& gpus);
Finding about(const GpuList& gpus, Finding finding);

}  // namespace runmeter
