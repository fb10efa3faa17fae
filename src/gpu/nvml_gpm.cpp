#include "gpu/nvml_gpm.h"

#include <algorithm>
#include <memory>

#include "base/units.h"
#include "gpu/probe.h"

namespace runmeter {
namespace {

struct Wanted {
  uint32_t id;
  GpuField field;
  double scale;
};

constexpr std::array<Wanted, 8> kWanted = {{{1, GpuField::utilization, kPercent},
                                            {2, GpuField::sm_active, kPercent},
                                            {3, GpuField::sm_occupancy, kPercent},
                                            {5, GpuField::tensor_active, kPercent},
                                            {20, GpuField::pcie_sent_rate, kMiB},
                                            {21, GpuField::pcie_received_rate, kMiB},
                                            {60, GpuField::nvlink_received_rate, kMiB},
                                            {61, GpuField::nvlink_sent_rate, kMiB}}};

/// NVML needs more than 100 ms between two samples.
constexpr int64_t kShortestSpan = 120 * kMillisecond;

}  // namespace

NvmlGpm::NvmlGpm(const nvml::Api& api, nvml::Handle card, std::optional<uint32_t> instance)
    : api_(&api), card_(card), instance_(instance) {}

bool NvmlGpm::prepare() {
  nvml::GpmSupport support{.version = 1};
  return api_->gpm_support(card_, &support) == nvml::kSuccess && support.supported != 0 &&
         std::ranges::all_of(samples_, [&](auto& sample) { return api_->gpm_allocate(&sample) == nvml::kSuccess; });
}

void NvmlGpm::fill(GpuReading& reading, int64_t now_us) {
  if (!supported_) supported_ = prepare();
  if (!*supported_ || (earlier_us_ && now_us - *earlier_us_ < kShortestSpan)) return;
  const auto status =
      instance_ ? api_->gpm_slice_sample(card_, *instance_, samples_[1]) : api_->gpm_sample(card_, samples_[1]);
  if (status != nvml::kSuccess) return;
  std::swap(samples_[0], samples_[1]);
  if (!std::exchange(earlier_us_, now_us)) return;

  static thread_local const auto request = std::make_unique<nvml::GpmRequest>();
  request->version = 1;
  request->count = kWanted.size();
  request->earlier = samples_[1];
  request->later = samples_[0];
  for (size_t index = 0; index < kWanted.size(); ++index) request->metrics.at(index) = {.id = kWanted.at(index).id};
  if (api_->gpm_metrics(request.get()) != nvml::kSuccess) return;
  for (size_t index = 0; index < kWanted.size(); ++index) {
    const auto& [id, field, scale] = kWanted.at(index);
    const auto& metric = request->metrics.at(index);
    if (metric.status == nvml::kSuccess && !reading.get(field)) reading.set(field, metric.value, scale);
  }
}

}  // namespace runmeter
