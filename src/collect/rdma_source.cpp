#include "collect/rdma_source.h"

#include <array>
#include <atomic>

#include "base/format.h"
#include "base/units.h"
#include "collect/running_total.h"
#include "os/background_call.h"

namespace runmeter {
namespace {

constexpr std::string_view kDevices = "/sys/class/infiniband";
/// Each read is a command to the card's firmware, so they are made on another thread, and errors only now and then.
constexpr int64_t kPatience = 20 * kMillisecond;
constexpr int64_t kReadsPerErrorRead = 10;
constexpr int64_t kSaturated = 0xffffffff;

constexpr std::array kErrorFiles = {"counters/symbol_error",         "counters/port_rcv_errors",
                                    "counters/port_xmit_discards",   "counters/link_downed",
                                    "counters/link_error_recovery",  "hw_counters/out_of_buffer",
                                    "hw_counters/packet_seq_err",    "hw_counters/local_ack_timeout_err",
                                    "hw_counters/rnr_nak_retry_err", "hw_counters/rx_drops"};

struct RdmaTotals {
  std::optional<int64_t> received;
  std::optional<int64_t> sent;
  std::optional<int64_t> errors;
  bool saturated = false;
};

class Ports {
 public:
  explicit Ports(Root root) : root_(std::move(root)) {}

  RdmaTotals read(bool with_errors) {
    if (reads_ == 0) find_counters();
    advance(received_, totals_.received);
    advance(sent_, totals_.sent);
    if (reads_++ % kReadsPerErrorRead == 0 || with_errors) advance(errors_, totals_.errors);
    return totals_;
  }

 private:
  struct Counter {
    PolledFile file;
    int64_t unit = 1;
    RunningTotal total;
  };

  void find_counters() {
    for (const auto& device : root_.list(kDevices)) {
      for (const auto& number : root_.list(format("{}/{}/ports", kDevices, device))) {
        const auto port = format("{}/{}/ports/{}/", kDevices, device, number);
        add_traffic(received_, port, "port_rcv_data", "rx_bytes");
        add_traffic(sent_, port, "port_xmit_data", "tx_bytes");
        for (const auto* file : kErrorFiles) add(errors_, port + file, 1);
      }
    }
  }

  /// InfiniBand counts words of four bytes, whatever the link's width. EFA counts bytes.
  void add_traffic(std::vector<Counter>& counters, const std::string& port, const char* standard, const char* efa) {
    if (add(counters, format("{}counters_ext/{}_64", port, standard), 4)) return;
    if (add(counters, format("{}counters/{}", port, standard), 4)) return;
    add(counters, format("{}hw_counters/{}", port, efa), 1);
  }

  bool add(std::vector<Counter>& counters, const std::string& path, int64_t unit) {
    const bool readable = root_.read_count(path).has_value();
    if (readable) counters.push_back({.file = root_.poll(path), .unit = unit});
    return readable;
  }

  void advance(std::vector<Counter>& counters, std::optional<int64_t>& sum) {
    for (auto& counter : counters) {
      const auto value = counter.file.read_count();
      if (!value) continue;
      totals_.saturated = totals_.saturated || *value == kSaturated;
      sum = sum.value_or(0) + (counter.total.advance(*value) * counter.unit);
    }
  }

  Root root_;
  std::vector<Counter> received_;
  std::vector<Counter> sent_;
  std::vector<Counter> errors_;
  RdmaTotals totals_;
  int64_t reads_ = 0;
};

class RdmaSource final : public Source {
 public:
  explicit RdmaSource(const Root& root)
      : call_([ports = std::make_shared<Ports>(root), ending = ending_] { return ports->read(*ending); }) {}

  void sample(Readings& readings, Moment moment) override {
    using enum Metric;
    *ending_ = moment == Moment::last;
    const auto totals = call_.request(kPatience);
    if (!totals) {
      if (moment == Moment::last)
        readings.unavailable({rdma_received, rdma_sent, rdma_errors}, "the ports did not answer");
      return;
    }
    readings.set(rdma_received, totals->received);
    readings.set(rdma_sent, totals->sent);
    readings.set(rdma_errors, totals->errors);
    if (!totals->sent || !totals->errors) {
      readings.unavailable({rdma_received, rdma_sent, rdma_errors}, "the RDMA ports keep no such counters");
    }
    if (totals->saturated)
      readings.lower_bound({rdma_received, rdma_sent}, "a 32-bit port counter is stuck at its top");
  }

 private:
  std::shared_ptr<std::atomic<bool>> ending_ = std::make_shared<std::atomic<bool>>(false);
  BackgroundCall<RdmaTotals> call_;
};

}  // namespace

std::unique_ptr<Source> make_rdma_source(const Root& root) {
  return root.list(kDevices).empty() ? nullptr : std::make_unique<RdmaSource>(root);
}

}  // namespace runmeter
