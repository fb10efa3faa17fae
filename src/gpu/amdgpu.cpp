#include "gpu/amdgpu.h"

#include <algorithm>
#include <tuple>

#include "base/format.h"
#include "base/scan.h"

namespace runmeter {
namespace {

using enum GpuField;

constexpr std::string_view kDrm = "/sys/class/drm";
constexpr std::string_view kKfd = "/sys/class/kfd/kfd";

struct Card {
  std::string folder;
  std::string address;  // on the PCI bus
  int64_t number = 0;
  std::optional<int64_t> kfd_node;
  std::optional<int64_t> kfd_id;
  std::optional<int64_t> render_minor;
};

std::vector<Card> list_cards(const Root& root) {
  std::vector<Card> cards;
  for (const auto& name : root.list(kDrm)) {
    const auto number = name.starts_with("card") ? parse_count(name.substr(4)) : std::nullopt;
    const auto folder = format("{}/{}/device", kDrm, name);
    if (!number || root.read_word(folder + "/vendor") != "0x1002") continue;
    const auto uevent = root.read_word(folder + "/uevent");
    if (find_value(uevent, "DRIVER") != "amdgpu") continue;
    cards.push_back({folder, std::string(find_value(uevent, "PCI_SLOT_NAME").value_or(name)), *number});
  }
  return cards;
}

void join_kfd_nodes(const Root& root, std::vector<Card>& cards) {
  for (const auto& node : root.list(format("{}/topology/nodes", kKfd))) {
    const auto folder = format("{}/topology/nodes/{}", kKfd, node);
    const auto properties = root.read_word(folder + "/properties");
    const auto location = static_cast<uint64_t>(find_count(properties, "location_id").value_or(0));
    const auto address = format("{:04x}:{:02x}:{:02x}.{}", find_count(properties, "domain").value_or(0), location >> 8U,
                                (location >> 3U) & 31U, location & 7U);
    const auto card = std::ranges::find(cards, address, &Card::address);
    if (card == cards.end()) continue;
    card->kfd_node = parse_count(node);
    card->kfd_id = root.read_count(folder + "/gpu_id");
    card->render_minor = find_count(properties, "drm_render_minor");
  }
}

class AmdProbe final : public GpuProbe {
 public:
  AmdProbe(const Root& root, Card card, int64_t index)
      : root_(root),
        card_(std::move(card)),
        index_(index),
        power_state_(root.poll(card_.folder + "/power/runtime_status")),
        busy_(root.poll(card_.folder + "/gpu_busy_percent")) {
    watch(memory_used, 1, {card_.folder + "/mem_info_vram_used"});
    watch(memory_total, 1, {card_.folder + "/mem_info_vram_total"});
    for (const auto& monitor : root.list(card_.folder + "/hwmon")) {
      const auto folder = format("{}/hwmon/{}/", card_.folder, monitor);
      watch(power, 1e-3, {folder + "power1_average", folder + "power1_input"});
      watch(power_limit, 1e-3, {folder + "power1_cap"});
      // The edge of the die; data-centre cards have only the junction.
      watch(temperature, 1, {folder + "temp1_input", folder + "temp2_input"});
      watch(sm_clock, 1e-6, {folder + "freq1_input"});
      watch(memory_clock, 1e-6, {folder + "freq2_input"});
    }
  }

  [[nodiscard]] GpuIdentity identity() const override {
    const auto unique = root_.read_word(card_.folder + "/unique_id");
    auto name = root_.read_word(card_.folder + "/product_name");
    if (name.empty()) {
      const auto uevent = root_.read_word(card_.folder + "/uevent");
      name = trim(format("AMD GPU {}", find_value(uevent, "PCI_ID").value_or("")));
    }
    return {.id = unique.empty() ? "amd-" + card_.address : "GPU-" + unique,
            .name = name,
            .vendor = "amd",
            .index = index_,
            .node = card_.render_minor ? format("/dev/dri/renderD{}", *card_.render_minor) : ""};
  }

  [[nodiscard]] bool wants_glances() const override { return !asleep_ && load_.wanted(); }

  void glance() override {
    if (const auto percent = asleep_ ? 0 : busy_.read_count()) load_.add(*percent);
  }

  GpuReading read(int64_t /*now_us*/) override {
    // On older kernels, reading a sensor would wake a card that the system has powered down.
    asleep_ = trim(power_state_.read().value_or("")) == "suspended";
    GpuReading reading;
    glance();
    load_.move_into(reading);
    for (auto& sensor : sensors_) {
      if (reading.get(sensor.field) || (asleep_ && sensor.field > memory_total)) continue;
      // Scaled first: 2^31 Hz is a real clock, not a code for "blank".
      if (const auto raw = sensor.file.read_count())
        reading.set(sensor.field, static_cast<double>(*raw) * sensor.scale);
    }
    if (std::ranges::none_of(reading.values, [](const auto& value) { return value.has_value(); })) {
      return {.failure = format("{} cannot be read", card_.folder)};
    }
    list_processes(reading);
    return reading;
  }

 private:
  struct Sensor {
    GpuField field;
    double scale;
    PolledFile file;
  };

  void watch(GpuField field, double scale, std::initializer_list<std::string> paths) {
    for (const auto& path : paths) {
      if (root_.has(path)) sensors_.push_back({field, scale, root_.poll(path)});
    }
  }

  void list_processes(GpuReading& reading) const {
    if (!card_.kfd_id) return;
    reading.lists_processes = true;
    for (const auto& name : root_.list(format("{}/proc", kKfd))) {
      const auto pid = parse_count(name);
      const auto bytes = root_.read_count(format("{}/proc/{}/vram_{}", kKfd, name, *card_.kfd_id));
      if (pid && bytes > 0) reading.processes.push_back({.pid = *pid, .memory_bytes = bytes});
    }
  }

  Root root_;
  Card card_;
  int64_t index_;
  PolledFile power_state_;
  PolledFile busy_;
  std::vector<Sensor> sensors_;
  Glances load_;
  bool asleep_ = false;
};

}  // namespace

bool has_amd_card(const Root& root) { return !list_cards(root).empty(); }

GpuProbes find_amd_cards(const Root& root) {
  auto cards = list_cards(root);
  join_kfd_nodes(root, cards);
  std::ranges::sort(cards, {},
                    [](const Card& card) { return std::tuple(card.kfd_node.value_or(INT64_MAX), card.number); });
  GpuProbes probes;
  for (auto& card : cards) probes.push_back(std::make_unique<AmdProbe>(root, std::move(card), std::ssize(probes)));
  return probes;
}

}  // namespace runmeter
