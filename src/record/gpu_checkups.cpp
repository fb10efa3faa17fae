#include "record/gpu_checkups.h"

#include <algorithm>
#include <array>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "collect/gpu_feed.h"
#include "collect/gpu_users.h"
#include "gpu/amdgpu.h"
#include "gpu/nvml_api.h"

namespace runmeter {
namespace {

using enum GpuField;
using Status = Checkup::Status;

constexpr int64_t kPatience = 6 * kSecond;
/// Some figures need two polls.
constexpr int kPollsWanted = 3;

struct Figure {
  const char* name;
  GpuField field;
  GpuField or_field;
  const char* dcgm_field;
};

constexpr std::array<Figure, 10> kFigures = {
    {{"utilization", utilization, utilization, "DEV_GPU_UTIL"},
     {"SM occupancy", sm_occupancy, sm_occupancy, "PROF_SM_OCCUPANCY"},
     {"tensor activity", tensor_active, tensor_active, "PROF_PIPE_TENSOR_ACTIVE"},
     {"memory", memory_used, memory_used, "DEV_FB_USED"},
     {"power", power, energy, "DEV_POWER_USAGE"},
     {"temperature", temperature, temperature, "DEV_GPU_TEMP"},
     {"clocks", sm_clock, memory_clock, "DEV_SM_CLOCK"},
     {"throttling", throttle_reasons, power_capped, "DEV_CLOCKS_EVENT_REASONS"},
     {"PCIe", pcie_sent, pcie_sent_rate, "PROF_PCIE_TX_BYTES"},
     {"NVLink", nvlink_sent, nvlink_sent_rate, "PROF_NVLINK_TX_BYTES"}}};

/// The latest devices, readings and problem of a feed.
GpuPoll listen(GpuFeed& feed, int64_t deadline_us) {
  GpuPoll heard;
  for (int polls = 0; polls < kPollsWanted && (heard.problem.empty() || !heard.devices.empty());) {
    for (auto& poll : feed.take(100)) {
      polls += poll.readings.empty() ? 0 : 1;
      if (!poll.devices.empty()) heard.devices = std::move(poll.devices);
      if (!poll.readings.empty()) heard.readings = std::move(poll.readings);
      if (!poll.problem.empty()) heard.problem = std::move(poll.problem);
    }
    if (!feed.helper_pid() || system_clock().monotonic_us() > deadline_us) break;
  }
  if (heard.readings.empty() && heard.problem.empty())
    heard.problem = format("no answer within {} s", kPatience / kSecond);
  return heard;
}

Checkup examine_vendor(std::string source, const GpuPoll& heard, std::string_view vendor, std::string fix_for_failure) {
  std::vector<const GpuReading*> readings;
  std::vector<std::string> details;
  bool xids = false;
  for (size_t index = 0; index < std::min(heard.devices.size(), heard.readings.size()); ++index) {
    const auto& device = heard.devices[index];
    const auto& reading = heard.readings[index];
    if (device.vendor != vendor) continue;
    xids = xids || device.reports_xids;
    const auto& name = device.name.empty() ? device.id : device.name;
    details.push_back(reading.failure.empty() ? name : format("{} ({})", name, reading.failure));
    if (reading.failure.empty()) readings.push_back(&reading);
  }
  const bool all_answer = readings.size() == details.size() && !readings.empty();
  if (!heard.problem.empty() && (vendor == "nvidia" || details.empty())) details.push_back(heard.problem);
  Checkup checkup{.source = std::move(source), .detail = join(details, "; ")};
  if (!all_answer) checkup.fix = std::move(fix_for_failure);
  const auto note = [&](const char* name, bool readable) {
    (readable ? checkup.reads : checkup.lacks).emplace_back(name);
  };
  if (!readings.empty()) {
    for (const auto& figure : kFigures) {
      note(figure.name,
           std::ranges::any_of(readings, [&](auto* r) { return r->get(figure.field) || r->get(figure.or_field); }));
    }
    note("processes", std::ranges::any_of(readings, &GpuReading::lists_processes));
    if (vendor == "nvidia") note("XID faults", xids);
  }
  checkup.status = checkup.lacks.empty() ? Status::ok : Status::partial;
  if (!all_answer) checkup.status = Status::failed;
  return checkup;
}

bool lacks(const Checkup& checkup, std::string_view name) { return std::ranges::count(checkup.lacks, name) > 0; }

Checkup examine_nvml(const Root& root, const GpuPoll& heard) {
  auto checkup = examine_vendor("NVIDIA (NVML)", heard, "nvidia",
                                "run nvidia-smi: if that fails too, reload the driver or restart the machine. "
                                "A slow start is cured by nvidia-smi --persistence-mode=1");
  if (checkup.status == Status::failed) return checkup;
  std::vector<std::string> fixes;
  if (lacks(checkup, "SM occupancy"))
    fixes.emplace_back("before Hopper, occupancy comes only from dcgm-exporter (--dcgm URL)");
  if (!in_host_pid_namespace(root)) {
    checkup.status = Status::partial;
    fixes.emplace_back(
        "in a PID namespace figures are device-wide; docker run --pid=host lets them be split by process");
  }
  checkup.fix = join(fixes, "; ");
  return checkup;
}

Checkup examine_exporter(const GpuPoll& heard) {
  auto checkup =
      examine_vendor("dcgm-exporter", heard, "nvidia",
                     "check the address, usually http://localhost:9400/metrics, and that runmeterd is installed");
  std::erase(checkup.lacks, "processes");
  if (checkup.status == Status::failed) return checkup;
  std::vector<std::string> fields;
  for (const auto& figure : kFigures) {
    if (lacks(checkup, figure.name)) fields.push_back(format("DCGM_FI_{}", figure.dcgm_field));
  }
  if (!fields.empty()) checkup.fix = "add to the exporter's counters file: " + join(fields, ", ");
  if (checkup.lacks.empty()) checkup.status = Status::ok;
  return checkup;
}

}  // namespace

std::vector<Checkup> examine_gpus(const Root& root, const std::optional<std::string>& dcgm_url) {
  const int64_t now_us = system_clock().monotonic_us();
  GpuPoll drivers;
  GpuPoll exporter;
  for (const auto& feed : start_gpu_feeds(root, PollSchedule::for_run(now_us, 0), dcgm_url, nullptr)) {
    (feed->kind() == GpuFeed::Kind::drivers ? drivers : exporter) = listen(*feed, now_us + kPatience);
  }
  return {nvml::is_installed()
              ? examine_nvml(root, drivers)
              : Checkup{.source = "NVIDIA (NVML)",
                        .status = Status::absent,
                        .detail = "libnvidia-ml.so.1 is not installed",
                        .fix = "with an NVIDIA GPU, install its driver, or start the container with --gpus"},
          has_amd_card(root)
              ? examine_vendor("AMD (amdgpu)", drivers, "amd", "look for amdgpu errors in the kernel log")
              : Checkup{.source = "AMD (amdgpu)", .status = Status::absent, .detail = "no card in /sys/class/drm"},
          dcgm_url ? examine_exporter(exporter)
                   : Checkup{.source = "dcgm-exporter",
                             .status = Status::absent,
                             .detail = "no address is set",
                             .fix = "to use one, pass --dcgm URL or set RUNMETER_DCGM"}};
}

}  // namespace runmeter
