#include "gpu/nvml_discovery.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "base/format.h"

namespace runmeter {
namespace {

using nvml::kSuccess;

std::string read_text(const nvml::Function<nvml::Handle, char*, uint32_t>& function, nvml::Handle device) {
  std::array<char, 128> text{};
  return function(device, text.data(), text.size() - 1) == kSuccess ? text.data() : "";
}

bool has_unified_memory(const nvml::Api& api, nvml::Handle card, int64_t host_memory_bytes) {
  nvml::Memory memory{};
  const auto status = api.memory(card, &memory);
  const int64_t difference = std::abs(static_cast<int64_t>(memory.total >> 1U) - (host_memory_bytes / 2));
  return status == nvml::kNotSupported || (status == kSuccess && difference < host_memory_bytes / 400);
}

}  // namespace

NvmlDiscovery::NvmlDiscovery(const nvml::Api& api, int64_t host_memory_bytes) : api_(&api) {
  if (api.create_event_set(&events_) != kSuccess) events_ = nullptr;
  uint32_t count = 0;
  if (const auto status = api.count(&count); status != kSuccess) problem_ = nvml::explain(status);
  // CUDA numbers only the cards that it may open.
  int64_t opened = 0;
  for (uint32_t index = 0; index < count && devices_.size() < kMaxGpuDevices; ++index) {
    nvml::Handle card = nullptr;
    if (const auto status = api.handle_by_index(index, &card); status == kSuccess) {
      add_card(card, opened++, host_memory_bytes);
    } else {
      problem_ = format("GPU {}: {}", index, nvml::explain(status));
    }
  }
}

void NvmlDiscovery::add_card(nvml::Handle card, int64_t index, int64_t host_memory_bytes) {
  GpuIdentity identity{
      .id = read_text(api_->uuid, card), .name = read_text(api_->name, card), .vendor = "nvidia", .index = index};
  if (identity.id.empty()) identity.id = format("nvidia-{}", index);
  if (uint32_t minor = 0; api_->minor_number(card, &minor) == kSuccess) identity.node = format("/dev/nvidia{}", minor);
  identity.reports_xids = events_ != nullptr && api_->register_events(card, nvml::kXidEvents, events_) == kSuccess;
  uint32_t mig = 0;
  uint32_t pending = 0;
  const bool sliced = api_->mig_mode(card, &mig, &pending) == kSuccess && mig == 1;
  identity.unified = !sliced && has_unified_memory(*api_, card, host_memory_bytes);
  const NvmlDevice device{.identity = std::move(identity), .handle = card, .card = card};
  devices_.push_back(device);
  if (sliced) add_slices(device);
}

void NvmlDiscovery::add_slices(const NvmlDevice& card) {
  uint32_t slots = 0;
  api_->slice_slots(card.handle, &slots);
  for (uint32_t slot = 0; slot < std::min<size_t>(slots, kMaxGpuDevices); ++slot) {
    NvmlDevice slice = card;
    uint32_t instance = 0;
    if (api_->slice_by_index(card.handle, slot, &slice.handle) != kSuccess ||
        api_->gpu_instance(slice.handle, &instance) != kSuccess) {
      continue;
    }
    slice.instance = instance;
    slice.identity.id = format("{}/{}", card.identity.id, instance);
    slice.identity.card_id = card.identity.id;
    if (auto name = read_text(api_->name, slice.handle); !name.empty()) slice.identity.name = std::move(name);
    // The compute instances of one GPU instance share its memory and its metrics.
    if (devices_.back().identity.id != slice.identity.id) devices_.push_back(slice);
    devices_.back().identity.aliases.push_back(read_text(api_->uuid, slice.handle));
  }
}

std::optional<GpuXid> NvmlDiscovery::wait_for_xid() const {
  using std::chrono::steady_clock;
  while (std::ranges::any_of(devices_, [](const auto& device) { return device.identity.reports_xids; })) {
    nvml::EventData event{.gpu_instance = nvml::kAll};
    const auto began = steady_clock::now();
    const auto status = api_->wait_for_event(events_, &event, 60'000);
    if (status == nvml::kFunctionNotFound) break;
    // A driver in trouble fails at once, every time.
    if (status != kSuccess) std::this_thread::sleep_until(began + std::chrono::milliseconds(250));
    if (status != kSuccess || (event.type & nvml::kXidEvents) == 0) continue;
    const NvmlDevice* struck = nullptr;
    for (const auto& device : devices_) {
      if (device.card == event.device && (!device.instance || device.instance == event.gpu_instance)) struck = &device;
    }
    if (struck != nullptr) return GpuXid{.device_id = struck->identity.id, .code = static_cast<int64_t>(event.xid)};
  }
  return std::nullopt;
}

}  // namespace runmeter
