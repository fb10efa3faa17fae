#include "gpu/nvml_discovery.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "base/format.h"
#include "base/units.h"
#include "os/background_call.h"

namespace runmeter {
namespace {

using nvml::kSuccess;
using Found = Result<std::vector<NvmlDevice>>;

constexpr int64_t kPatience = 3 * kSecond;

std::string read_text(const nvml::Function<nvml::Handle, char*, uint32_t>& function, nvml::Handle device) {
  std::array<char, 128> text{};
  return function(device, text.data(), text.size() - 1) == kSuccess ? text.data() : "";
}

bool has_unified_memory(const nvml::Api& api, nvml::Handle card, int64_t host_memory_bytes) {
  nvml::Memory memory{};
  const auto status = api.memory(card, &memory);
  const int64_t difference = std::abs(static_cast<int64_t>(memory.total >> 1U) - (host_memory_bytes / 2));
  return status == nvml::kNotSupported || (status == kSuccess && difference < host_memory_bytes / 2000);
}

void add_slices(const nvml::Api& api, std::vector<NvmlDevice>& devices) {
  const auto card = devices.front();
  uint32_t slots = 0;
  api.slice_slots(card.handle, &slots);
  for (uint32_t slot = 0; slot < std::min<size_t>(slots, kMaxGpuDevices); ++slot) {
    NvmlDevice slice = card;
    uint32_t instance = 0;
    if (api.slice_by_index(card.handle, slot, &slice.handle) != kSuccess ||
        api.gpu_instance(slice.handle, &instance) != kSuccess) {
      continue;
    }
    slice.instance = instance;
    slice.identity.id = format("{}/{}", card.identity.id, instance);
    slice.identity.card_id = card.identity.id;
    if (auto name = read_text(api.name, slice.handle); !name.empty()) slice.identity.name = std::move(name);
    // The compute instances of one GPU instance share its memory and its metrics.
    if (devices.back().identity.id != slice.identity.id) devices.push_back(slice);
    devices.back().identity.aliases.push_back(read_text(api.uuid, slice.handle));
  }
}

/// The card, then its slices. `identity` has its index and a stand-in for its id.
Found open_card(const nvml::Api& api, uint32_t number, GpuIdentity identity, nvml::Handle events,
                int64_t host_memory_bytes) {
  nvml::Handle card = nullptr;
  if (const auto status = api.handle_by_index(number, &card); status != kSuccess) {
    return fail(format("GPU {}: {}", number, nvml::explain(status)));
  }
  if (auto uuid = read_text(api.uuid, card); !uuid.empty()) identity.id = std::move(uuid);
  identity.name = read_text(api.name, card);
  if (uint32_t minor = 0; api.minor_number(card, &minor) == kSuccess) identity.node = format("/dev/nvidia{}", minor);
  identity.reports_xids = events != nullptr && api.register_events(card, nvml::kXidEvents, events) == kSuccess;
  uint32_t mig = 0;
  uint32_t pending = 0;
  const bool sliced = api.mig_mode(card, &mig, &pending) == kSuccess && mig == 1;
  identity.unified = !sliced && has_unified_memory(api, card, host_memory_bytes);
  std::vector<NvmlDevice> devices = {{.identity = std::move(identity), .handle = card, .card = card}};
  if (sliced) add_slices(api, devices);
  return devices;
}

}  // namespace

NvmlDiscovery::NvmlDiscovery(const nvml::Api& api, int64_t host_memory_bytes) : api_(&api) {
  if (api.create_event_set(&events_) != kSuccess) events_ = nullptr;
  uint32_t count = 0;
  if (const auto status = api.count(&count); status != kSuccess) problem_ = nvml::explain(status);
  // CUDA numbers only the cards that it may open.
  int64_t index = 0;
  for (uint32_t number = 0; number < count && devices_.size() < kMaxGpuDevices; ++number) {
    const GpuIdentity nameless{.id = format("nvidia-{}", index), .vendor = "nvidia", .index = index};
    BackgroundCall<Found> call(
        [=, &api, events = events_] { return open_card(api, number, nameless, events, host_memory_bytes); });
    // A card that hangs stays in the list, without a handle.
    const auto found = call.request(kPatience).value_or(std::vector<NvmlDevice>{{.identity = nameless}});
    if (!found) {
      problem_ = found.error().message;
      continue;
    }
    devices_.insert(devices_.end(), found->begin(), found->end());
    ++index;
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
