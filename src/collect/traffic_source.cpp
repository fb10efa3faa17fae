#include "collect/traffic_source.h"

#include <algorithm>
#include <map>

#include "base/format.h"
#include "base/scan.h"
#include "collect/parse_host.h"
#include "collect/running_total.h"

namespace runmeter {
namespace {

/// Only the devices of the best rank present are counted. A container has no physical link, only its end of a veth.
enum class Rank : uint8_t { never, fallback, physical };

struct Medium {
  std::string_view path;
  Traffic (*parse_line)(std::string_view);
  Rank (*rank)(const Root&, std::string_view device);
  Metric in;
  Metric out;
  int64_t bytes_per_unit;
  RunningTotal::Width width;
};

Rank rank_disk(const Root& root, std::string_view device) {
  std::string name(device);
  std::ranges::replace(name, '/', '!');
  // Partitions are not in /sys/block. The paths of a multipath NVMe namespace are, but hidden.
  const auto folder = "/sys/block/" + name;
  if (!root.has(folder + "/device") || root.read_word(folder + "/hidden") == "1") return Rank::never;
  return Rank::physical;
}

Rank rank_link(const Root& root, std::string_view device) {
  if (device == "lo") return Rank::never;
  const auto folder = format("/sys/class/net/{}", device);
  // On Hyper-V a card's traffic is also counted by its master, which has a device too.
  if (root.has(folder + "/device")) return root.has(folder + "/master/device") ? Rank::never : Rank::physical;
  const auto stacked = [](const std::string& entry) {
    return entry == "master" || entry == "bridge" || entry == "tun_flags" || entry.starts_with("lower_");
  };
  return std::ranges::any_of(root.list(folder), stacked) ? Rank::never : Rank::fallback;
}

constexpr Medium kDisks{.path = "/proc/diskstats",
                        .parse_line = parse_diskstats_line,
                        .rank = rank_disk,
                        .in = Metric::host_disk_read,
                        .out = Metric::host_disk_write,
                        .bytes_per_unit = 512,  // whatever the drive's own sector size
                        .width = sizeof(long) == 4 ? RunningTotal::Width::bits32 : RunningTotal::Width::bits64};

constexpr Medium kLinks{.path = "/proc/net/dev",
                        .parse_line = parse_net_dev_line,
                        .rank = rank_link,
                        .in = Metric::network_received,
                        .out = Metric::network_sent,
                        .bytes_per_unit = 1,
                        .width = RunningTotal::Width::bits64};

class TrafficSource final : public Source {
 public:
  TrafficSource(const Root& root, const Medium& medium)
      : root_(root), medium_(medium), file_(root.poll(medium.path)), has_sysfs_(root.has("/sys/class")) {}

  void sample(Readings& readings, Moment /*moment*/) override {
    const auto text = file_.read();
    if (!text) {
      readings.unavailable({medium_.in, medium_.out}, text.error().message);
      return;
    }
    if (*text != previous_text_) count(previous_text_ = *text);
    if (best_ == Rank::never && !has_sysfs_) {
      readings.unavailable({medium_.in, medium_.out}, "devices cannot be told apart without /sys");
      return;
    }
    readings.set(medium_.in, in_);
    readings.set(medium_.out, out_);
  }

 private:
  struct Device {
    RunningTotal in;
    RunningTotal out;
    int64_t rise_in = 0;
    int64_t rise_out = 0;
    bool listed = false;
    std::optional<Rank> rank;
  };

  void count(std::string_view text) {
    read_devices(text);
    std::erase_if(devices_, [](const auto& entry) { return !entry.second.listed; });
    rank_devices();
    for (auto& [name, device] : devices_) {
      device.listed = false;
      if (device.rank != best_ || best_ == Rank::never) continue;
      in_ += device.rise_in * medium_.bytes_per_unit;
      out_ += device.rise_out * medium_.bytes_per_unit;
    }
  }

  void read_devices(std::string_view text) {
    while (!text.empty()) {
      const auto traffic = medium_.parse_line(take_line(text));
      if (traffic.device.empty()) continue;
      auto found = devices_.find(traffic.device);
      if (found == devices_.end()) {
        found =
            devices_.emplace(traffic.device, Device{RunningTotal(medium_.width), RunningTotal(medium_.width)}).first;
      }
      auto& device = found->second;
      device.listed = true;
      device.rise_in = traffic.in ? device.in.advance(*traffic.in) : 0;
      device.rise_out = traffic.out ? device.out.advance(*traffic.out) : 0;
    }
  }

  /// Asking sysfs is slow and most devices never move a byte, so each is ranked when it first does.
  void rank_devices() {
    for (auto& [name, device] : devices_) {
      if (device.rise_in > 0 || device.rise_out > 0) rank(name, device);
    }
    // Before a fallback counts, an idle physical device must have had its say.
    for (auto& [name, device] : devices_) {
      if (best_ == Rank::fallback) rank(name, device);
    }
  }

  void rank(const std::string& name, Device& device) {
    if (device.rank) return;
    device.rank = medium_.rank(root_, name);
    best_ = std::max(best_, *device.rank);
  }

  Root root_;
  Medium medium_;
  PolledFile file_;
  std::string previous_text_;
  bool has_sysfs_;
  std::map<std::string, Device, std::less<>> devices_;
  Rank best_ = Rank::never;
  int64_t in_ = 0;
  int64_t out_ = 0;
};

}  // namespace

std::unique_ptr<Source> make_disk_source(const System& system) {
  return std::make_unique<TrafficSource>(system.root, kDisks);
}

std::unique_ptr<Source> make_network_source(const System& system) {
  return std::make_unique<TrafficSource>(system.root, kLinks);
}

}  // namespace runmeter
