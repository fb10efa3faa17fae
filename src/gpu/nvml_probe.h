#pragma once

#include <memory>

#include "gpu/nvml_api.h"
#include "gpu/probe.h"

namespace runmeter {

/// One card, or one slice of it.
struct NvmlDevice {
  GpuIdentity identity;
  nvml::Handle handle = nullptr;
  nvml::Handle card = nullptr;
  std::optional<uint32_t> instance;
};

std::unique_ptr<GpuProbe> make_nvml_probe(const nvml::Api& api, NvmlDevice device);

}  // namespace runmeter
