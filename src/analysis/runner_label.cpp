#include "analysis/runner_label.h"

#include <algorithm>
#include <bit>

#include "base/format.h"
#include "base/units.h"
#include "model/runs_on.h"

namespace runmeter {
namespace {

/// Runners come in powers of two, and their memory goes with their CPUs. A job that fitted is not moved up for the
/// advice's margin alone.
int64_t choose_cpus(const Report& report, const Advice& advice, double rented_cpus) {
  const auto size_for = [&](double cpus) {
    return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(round_up(std::clamp(cpus, 2.0, 4096.0)))));
  };
  const auto rented = round_up(rented_cpus);
  auto cpus = size_for(static_cast<double>(advice.cpus.value_or(rented)));
  const auto memory = static_cast<double>(report.hardware.memory_bytes.value_or(0));
  if (!advice.memory_bytes || memory <= 0) return std::max(cpus, rented);
  const double share = static_cast<double>(*advice.memory_bytes) / memory;
  cpus = std::max(cpus, size_for(share * rented_cpus));
  const bool fitted = !advice.memory_is_lower_bound && advice.known_need_bytes < 0.9 * memory;
  return fitted && advice.cpus <= rented ? std::min(cpus, rented) : cpus;
}

}  // namespace

std::string advise_runner_label(const Report& report, const Advice& advice) {
  const auto& text = report.identity.runs_on;
  if (text.empty()) return {};
  const auto rented_cpus = parse_runs_on(text).cpus.value_or(static_cast<double>(report.hardware.vcpus.value_or(1)));
  std::vector<Label> changes = {{"cpu", format("{}", choose_cpus(report, advice, rented_cpus))}};
  // Only a GPU that was seen to stand idle is given up.
  if (report.gpu && advice.gpus == 0) changes.push_back({"gpu", ""});
  return rewrite_runs_on(text, std::move(changes));
}

}  // namespace runmeter
