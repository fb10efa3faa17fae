#pragma once

#include <optional>
#include <vector>

#include "gpu/nvml_probe.h"

namespace runmeter {

/// The cards and slices that this process may open, and their XID faults.
class NvmlDiscovery {
 public:
  NvmlDiscovery(const nvml::Api& api, int64_t host_memory_bytes);

  [[nodiscard]] const std::vector<NvmlDevice>& devices() const { return devices_; }
  /// Why a card was left out.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  /// Blocks until the next fault. Empty if none can ever come.
  [[nodiscard]] std::optional<GpuXid> wait_for_xid() const;

 private:
  const nvml::Api* api_;
  nvml::Handle events_ = nullptr;
  std::vector<NvmlDevice> devices_;
  std::string problem_;
};

}  // namespace runmeter
