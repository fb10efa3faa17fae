#include "analysis/gpu_report.h"

#include <algorithm>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"

namespace runmeter {

std::string label_of(const GpuDevice& device) {
  const auto slice = device.card_id.empty() ? "" : format("/{}", base_name(device.id));
  return format("{} {}{}", device.vendor == "amd" ? "AMD GPU" : "GPU", device.index.value_or(0), slice);
}

std::string label_among(const std::vector<GpuDeviceUse>& devices, std::string_view id) {
  const auto use = std::ranges::find_if(devices, [&](const auto& gpu) { return gpu.device.id == id; });
  return use == devices.end() ? "a GPU" : label_of(use->device);
}

std::string describe_throttling(const ThrottledBy& shares) {
  constexpr std::array kCauses = {"the power cap", "heat", "a hardware slowdown", "the power brake"};
  std::vector<std::string> parts;
  for (size_t cause = 0; cause < kCauses.size(); ++cause) {
    const double share = shares.at(cause).value_or(0);
    if (share >= 0.005) parts.push_back(format("{} of the time by {}", format_percent(share), kCauses.at(cause)));
  }
  return join_as_prose(parts);
}

}  // namespace runmeter
