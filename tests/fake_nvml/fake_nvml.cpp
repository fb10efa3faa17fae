// A scriptable libnvidia-ml.so.1. The file that FAKE_NVML names has one device a line, as words KEY=VALUE, and is read
// again whenever it changes. A reading whose key is absent is not supported.
//
//   uuid name minor                    identity
//   card instance                      makes the line a MIG slice of the card on that line
//   util used total reserved           percent and MiB; duty=MS alternates util with 0 in that period
//   watts limit temp clock reasons     the energy total follows watts
//   buffer                             keeps a history of utilization
//   active occupancy                   GPM
//   capped                             the percentage of time that the power-cap total advances
//   nvlink pcie                        KiB a second, as a running total and as a rate
//   procs=PID:MIB:UTIL,...  stride     processes, and the size of their records
//   xid=CODE,...                       events; each is delivered once
//   status hang crash                  every query of the device fails so, never returns, or kills the process
//   init init_ms                       on any line: the status and the delay of starting

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "gpu/nvml_api.h"

using namespace runmeter::nvml;

namespace {

constexpr uint64_t kMiB = uint64_t{1} << 20U;
constexpr uint64_t kSamplePeriodUs = 20'000;

struct Device {
  std::map<std::string, std::string, std::less<>> words;

  [[nodiscard]] std::optional<uint64_t> number(std::string_view key) const {
    const auto found = words.find(key);
    if (found == words.end()) return std::nullopt;
    return std::strtoull(found->second.c_str(), nullptr, 0);
  }
  [[nodiscard]] std::vector<std::string> list(const char* key) const {
    std::vector<std::string> items;
    std::istringstream text(words.contains(key) ? words.at(key) : "");
    for (std::string item; std::getline(text, item, ',');) items.push_back(item);
    return items;
  }
};

using Script = std::vector<Device>;

uint64_t now_us() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

std::shared_ptr<const Script> script() {
  static std::mutex mutex;
  static std::shared_ptr<const Script> current;
  static uint64_t checked_us = 0;
  static std::pair<ino_t, long> version;
  const std::scoped_lock lock(mutex);
  if (current && now_us() - checked_us < kSamplePeriodUs) return current;
  checked_us = now_us();
  const char* path = std::getenv("FAKE_NVML");
  struct stat status{};
  if (path == nullptr || stat(path, &status) != 0) std::abort();
  if (std::exchange(version, {status.st_ino, status.st_mtim.tv_nsec}) == version && current) return current;
  Script devices;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    auto& device = devices.emplace_back();
    std::istringstream words(line);
    for (std::string word; words >> word;)
      device.words[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }
  return current = std::make_shared<Script>(std::move(devices));
}

std::array<char, 256> handles;
Handle handle_of(size_t line) { return &handles.at(line); }
size_t line_of(Handle handle) { return static_cast<char*>(handle) - handles.data(); }

/// Answers a query from the value of `key`, after any fault that is scripted.
Status query(Handle handle, std::string_view key, const auto& answer) {
  auto devices = script();
  for (; devices->at(line_of(handle)).number("hang"); devices = script()) usleep(50'000);
  const auto& device = devices->at(line_of(handle));
  if (device.number("crash")) std::abort();
  if (const auto status = device.number("status")) return static_cast<Status>(*status);
  const auto value = device.number(key);
  if (!value) return kNotSupported;
  answer(*value, device);
  return kSuccess;
}

template <class T>
Status get(Handle handle, std::string_view key, T* place, uint64_t scale = 1) {
  return query(handle, key, [&](uint64_t value, const Device&) { *place = static_cast<T>(value * scale); });
}

Status get_text(Handle handle, const char* key, char* text, uint32_t size) {
  const auto words = script()->at(line_of(handle)).list(key);
  if (words.empty()) return kNotSupported;
  text[words[0].copy(text, size - 1)] = '\0';
  return kSuccess;
}

uint32_t load_at(uint64_t time_us, uint64_t load, const Device& device) {
  const uint64_t period_us = device.number("duty").value_or(0) * 1000;
  return static_cast<uint32_t>(period_us > 0 && time_us % period_us >= period_us / 2 ? 0 : load);
}

/// The lines of a card's slices or, without a card, of the cards.
std::vector<size_t> lines_under(std::optional<uint64_t> card) {
  std::vector<size_t> lines;
  const auto devices = script();
  for (size_t line = 0; line < devices->size(); ++line) {
    if (devices->at(line).number("card") == card) lines.push_back(line);
  }
  return lines;
}

Status pick(const std::vector<size_t>& lines, uint32_t index, Handle* handle) {
  if (index >= lines.size()) return kNotFound;
  *handle = handle_of(lines[index]);
  return kSuccess;
}

std::vector<std::array<uint32_t, 3>> processes_on(const Device& device) {
  std::vector<std::array<uint32_t, 3>> processes;
  for (const auto& item : device.list("procs")) {
    std::istringstream text(item);
    auto& [pid, mib, load] = processes.emplace_back();
    char colon = 0;
    text >> pid >> colon >> mib >> colon >> load;
  }
  return processes;
}

Status list_processes(Handle handle, uint32_t* count, void* records, size_t record_size) {
  const auto devices = script();
  const auto& device = devices->at(line_of(handle));
  const auto processes = processes_on(device);
  if (std::exchange(*count, static_cast<uint32_t>(processes.size())) < processes.size()) return kBufferTooSmall;
  record_size = device.number("stride").value_or(record_size);
  std::memset(records, 0, processes.size() * record_size);
  for (size_t index = 0; index < processes.size(); ++index) {
    const ProcessV1 record{.pid = processes[index][0], .memory_bytes = processes[index][1] * kMiB};
    std::memcpy(static_cast<char*>(records) + (index * record_size), &record, sizeof record);
  }
  return kSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
extern "C" {

Status nvmlInit_v2() {
  const auto devices = script();
  for (const auto& device : *devices) {
    usleep(static_cast<useconds_t>(device.number("init_ms").value_or(0) * 1000));
    if (const auto status = device.number("init")) return static_cast<Status>(*status);
  }
  return kSuccess;
}
Status nvmlDeviceGetCount_v2(uint32_t* count) {
  *count = static_cast<uint32_t>(lines_under({}).size());
  return kSuccess;
}
Status nvmlDeviceGetHandleByIndex_v2(uint32_t index, Handle* handle) { return pick(lines_under({}), index, handle); }
Status nvmlDeviceGetUUID(Handle handle, char* text, uint32_t size) { return get_text(handle, "uuid", text, size); }
Status nvmlDeviceGetName(Handle handle, char* text, uint32_t size) { return get_text(handle, "name", text, size); }
Status nvmlDeviceGetMinorNumber(Handle handle, uint32_t* minor) { return get(handle, "minor", minor); }
Status nvmlDeviceGetPowerUsage(Handle handle, uint32_t* milliwatts) { return get(handle, "watts", milliwatts, 1000); }
Status nvmlDeviceGetEnforcedPowerLimit(Handle handle, uint32_t* milliwatts) {
  return get(handle, "limit", milliwatts, 1000);
}
Status nvmlDeviceGetClockInfo(Handle handle, uint32_t /*type*/, uint32_t* mhz) { return get(handle, "clock", mhz); }

Status nvmlDeviceGetUtilizationRates(Handle handle, Utilization* rates) {
  return query(handle, "util",
               [&](uint64_t load, const Device& device) { rates->gpu = load_at(now_us(), load, device); });
}
Status nvmlDeviceGetMemoryInfo(Handle handle, Memory* memory) {
  return query(handle, "total", [&](uint64_t total, const Device& device) {
    memory->total = total * kMiB;
    memory->used = (device.number("used").value_or(0) + device.number("reserved").value_or(0)) * kMiB;
  });
}
Status nvmlDeviceGetProcessUtilization(Handle handle, ProcessSample* samples, uint32_t* count, uint64_t /*last_seen*/) {
  return query(handle, "util", [&](uint64_t, const Device& device) {
    *count = 0;
    for (const auto& [pid, mib, load] : processes_on(device)) {
      if (load > 0) samples[(*count)++] = {.pid = pid, .time_us = now_us(), .sm = load};
    }
  });
}

Status nvmlEventSetCreate(Handle* set) {
  *set = handles.data();
  return kSuccess;
}
Status nvmlDeviceRegisterEvents(Handle /*device*/, uint64_t /*types*/, Handle /*set*/) { return kSuccess; }

#if NEW_DRIVER
Status nvmlEventSetWait_v2(Handle /*set*/, EventData* event, uint32_t timeout_ms) {
#else
Status nvmlEventSetWait(Handle /*set*/, EventData* event, uint32_t timeout_ms) {
#endif
  static std::map<size_t, size_t> delivered;
  const bool scripted =
      std::ranges::any_of(*script(), [](const Device& device) { return device.words.contains("xid"); });
  for (uint32_t waited_ms = 0; scripted && waited_ms < timeout_ms; waited_ms += 10) {
    const auto devices = script();
    for (size_t line = 0; line < devices->size(); ++line) {
      const auto codes = devices->at(line).list("xid");
      if (delivered[line] >= codes.size()) continue;
      *event = {handle_of(line), kXidEvents, std::stoull(codes[delivered[line]++]), kAll, kAll};
      return kSuccess;
    }
    usleep(10'000);
  }
  if (!scripted) usleep(timeout_ms * 1000);
  return kTimeout;
}

#if NEW_DRIVER

Status nvmlDeviceGetComputeRunningProcesses_v3(Handle handle, uint32_t* count, void* records) {
  return list_processes(handle, count, records, sizeof(ProcessV2));
}
Status nvmlDeviceGetCurrentClocksEventReasons(Handle handle, uint64_t* mask) { return get(handle, "reasons", mask); }
Status nvmlDeviceGetTemperatureV(Handle handle, Temperature* heat) {
  return heat->version == 0x0100000C ? get(handle, "temp", &heat->celsius) : 25;
}
Status nvmlDeviceGetMemoryInfo_v2(Handle handle, MemoryV2* memory) {
  if (memory->version != 0x02000028) return 25;
  get(handle, "used", &memory->used, kMiB);
  return get(handle, "total", &memory->total, kMiB);
}
Status nvmlDeviceGetTotalEnergyConsumption(Handle handle, uint64_t* millijoules) {
  return query(handle, "watts", [&](uint64_t watts, const Device&) { *millijoules = watts * now_us() / 1000; });
}
Status nvmlDeviceGetSamples(Handle handle, uint32_t /*type*/, uint64_t last_seen, uint32_t* /*value_type*/,
                            uint32_t* count, BufferedSample* samples) {
  const auto status = query(handle, "buffer", [&](uint64_t, const Device& device) {
    const uint64_t room = std::min<uint64_t>(std::exchange(*count, 0), 100);
    const uint64_t latest = now_us() / kSamplePeriodUs;
    const uint64_t load = device.number("util").value_or(0);
    const uint64_t period_us = device.number("duty").value_or(0) * 1000;
    for (uint64_t tick = std::max((last_seen / kSamplePeriodUs) + 1, latest + 1 - room); tick <= latest; ++tick) {
      const uint64_t time_us = tick * kSamplePeriodUs;
      samples[(*count)++] = {time_us, period_us > 0 ? load_at(time_us, load, device) : static_cast<uint32_t>(load)};
    }
  });
  return status == kSuccess && *count == 0 ? kNotFound : status;
}
Status nvmlDeviceGetFieldValues(Handle handle, int32_t count, FieldValue* values) {
  for (auto* value = values; value < values + count; ++value) {
    const bool link = value->field == kFieldNvlinkSent || value->field == kFieldNvlinkReceived;
    value->type = 3;
    value->status = kNotSupported;
    if (!link && value->field != kFieldPowerCapped) continue;
    value->status = query(handle, link ? "nvlink" : "capped", [&](uint64_t rate, const Device&) {
      value->value = link ? rate * (now_us() / 1000) / 1000 : rate * now_us() * 10;
    });
  }
  return kSuccess;
}

Status nvmlDeviceGetMigMode(Handle handle, uint32_t* current, uint32_t* pending) {
  *current = *pending = lines_under(line_of(handle)).empty() ? 0 : 1;
  return kSuccess;
}
Status nvmlDeviceGetMaxMigDeviceCount(Handle /*card*/, uint32_t* count) {
  *count = 7;
  return kSuccess;
}
Status nvmlDeviceGetMigDeviceHandleByIndex(Handle card, uint32_t index, Handle* slice) {
  return pick(lines_under(line_of(card)), index, slice);
}
Status nvmlDeviceGetGpuInstanceId(Handle slice, uint32_t* instance) { return get(slice, "instance", instance); }

// A GPM sample remembers only the device that it was taken of.
Status nvmlGpmQueryDeviceSupport(Handle /*card*/, GpmSupport* support) {
  support->supported = 1;
  return kSuccess;
}
Status nvmlGpmSampleAlloc(Handle* sample) {
  static std::array<Handle, 512> samples;
  static size_t taken = 0;
  *sample = static_cast<void*>(&samples.at(taken++));
  return kSuccess;
}
Status nvmlGpmSampleGet(Handle device, Handle sample) {
  return query(device, "occupancy", [&](uint64_t, const Device&) { *static_cast<Handle*>(sample) = device; });
}
Status nvmlGpmMigSampleGet(Handle card, uint32_t instance, Handle sample) {
  for (const size_t line : lines_under(line_of(card))) {
    if (script()->at(line).number("instance") == instance) return nvmlGpmSampleGet(handle_of(line), sample);
  }
  return kNotFound;
}
Status nvmlGpmMetricsGet(GpmRequest* request) {
  for (uint32_t index = 0; index < request->count; ++index) {
    auto& metric = request->metrics.at(index);
    metric.status = kNotSupported;
    if (metric.id != 1 && metric.id != 3) continue;
    metric.status = get(*static_cast<Handle*>(request->later), metric.id == 1 ? "active" : "occupancy", &metric.value);
  }
  return kSuccess;
}

#else

Status nvmlDeviceGetComputeRunningProcesses(Handle handle, uint32_t* count, void* records) {
  return list_processes(handle, count, records, sizeof(ProcessV1));
}
Status nvmlDeviceGetCurrentClocksThrottleReasons(Handle handle, uint64_t* mask) { return get(handle, "reasons", mask); }
Status nvmlDeviceGetTemperature(Handle handle, uint32_t /*sensor*/, uint32_t* celsius) {
  return get(handle, "temp", celsius);
}
Status nvmlDeviceGetPcieThroughput(Handle handle, uint32_t /*direction*/, uint32_t* kb_per_s) {
  return get(handle, "pcie", kb_per_s);
}

#endif
}
// NOLINTEND(readability-identifier-naming)
