#include "model/gpu.h"

#include "base/units.h"

namespace runmeter {
namespace {

double largest_possible(GpuField field) {
  using enum GpuField;
  if (field <= tensor_active) return kWhole;
  if (field <= memory_total) return 0x1p44;  // 16 TiB
  if (field <= power_limit) return 2e7;      // 20 kW
  if (field == temperature) return 200'000;
  if (field <= memory_clock) return 100'000;
  if (field == throttle_reasons) return 0xffff;
  if (field <= nvlink_received_rate) return 1e14;
  return 0x1p62;
}

bool is_blank(GpuField field, double raw) {
  const auto near = [&](double code) { return raw >= code && raw <= code + 3; };
  if (raw >= 0x1p62) return true;
  // A real running total, or a size in bytes, passes through the smaller codes.
  const bool passes = field >= GpuField::energy || field == GpuField::memory_used || field == GpuField::memory_total;
  return !passes && (near(0x7ffffff0) || near(0x1p47) || raw == 0xffffffff);
}

}  // namespace

void GpuReading::set(GpuField field, double raw, double scale) {
  const double value = raw * scale;
  if (value >= 0 && value <= largest_possible(field) && !is_blank(field, raw)) {
    values[static_cast<size_t>(field)] = round_to_whole(value);
  } else {
    ++rejected;
  }
}

}  // namespace runmeter
