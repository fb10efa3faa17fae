#include "render/gpu_summary.h"

#include <algorithm>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "render/words.h"

namespace runmeter {
namespace {

std::string describe_device(const GpuDeviceUse& use) {
  std::vector<std::string> parts = {use.device.name};
  const auto add = [&](const std::optional<double>& value, auto word) {
    if (value) parts.push_back(word(*value));
  };
  add(use.sm_occupancy, [](double share) { return "SM occupancy " + format_percent(share); });
  add(use.tensor_active, [](double share) { return "tensor cores " + format_percent(share); });
  add(use.memory.peak, [](double bytes) { return "up to " + format_bytes(bytes); });
  add(use.power.mean, [](double watts) { return format("{:.0f} W", watts); });
  add(use.temperature.peak, [](double celsius) { return format("up to {:.0f} °C", celsius); });
  add(use.sm_clock_mhz, [](double mhz) { return format("{:.0f} MHz", mhz); });
  const auto traffic = [&](const char* link, const auto& in, const auto& out) {
    if (in && out) parts.push_back(format("{} {} in and {} out", link, format_bytes(*in), format_bytes(*out)));
  };
  traffic("PCIe", use.pcie_received.total, use.pcie_sent.total);
  traffic("NVLink", use.nvlink_received.total, use.nvlink_sent.total);
  std::erase(parts, "");
  return join(parts, ", ");
}

void add_job_notes(const GpuUse& gpu, std::vector<std::string>& notes) {
  const auto any = [&](auto wanted) {
    return std::ranges::any_of(gpu.devices, [&](auto& use) { return wanted(use.device); });
  };
  if (gpu.device_wide) {
    notes.emplace_back("GPU figures are device-wide: they include any other job on the same GPU.");
  } else if (any([](const GpuDevice& device) { return device.shared || !device.card_id.empty(); })) {
    notes.emplace_back("The GPU is shared. Its load and memory are the job's; power and heat are the whole card's.");
  }
  if (gpu.device_wide && any([](const GpuDevice& device) { return device.ambiguous; })) {
    notes.emplace_back("Which GPUs are the job's is a guess; name them by UUID in CUDA_VISIBLE_DEVICES.");
  }
}

}  // namespace

void summarize_gpus(const Report& report, Detail detail, Summary& summary) {
  if (report.gpu_problem) summary.notes.push_back(format("GPU figures are missing: {}.", *report.gpu_problem));
  if (report.interconnect && report.interconnect->errors && *report.interconnect->errors > 0) {
    summary.alerts.push_back(format("The host's RDMA ports counted {:.0f} errors.", *report.interconnect->errors));
  }
  if (!report.gpu) {
    if (std::ranges::any_of(report.host.gpus, [](const auto& use) { return use.device.source == "dcgm"; })) {
      summary.notes.emplace_back(
          "No GPU is known to be the job's; say which with CUDA_VISIBLE_DEVICES or --request gpu=N.");
    }
    return;
  }
  const auto& gpu = *report.gpu;
  if (gpu.throttle_cause && !report.verdict.has("gpu-throttled")) {
    summary.notes.push_back(format("GPU clocks were held back {}.", describe_throttling(gpu.throttled_by)));
  }
  add_job_notes(gpu, summary.notes);
  if (detail != Detail::full) return;
  for (const auto& use : gpu.devices) summary.facts.push_back({label_of(use.device), describe_device(use)});
}

}  // namespace runmeter
