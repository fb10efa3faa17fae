#include "store/meters.h"

#include <algorithm>

#include "base/format.h"
#include "base/units.h"

namespace runmeter {

void Meter::add(int64_t took_us, bool failed) {
  ++counts[std::ranges::lower_bound(kBoundsUs, took_us) - kBoundsUs.begin()];
  total_us += took_us;
  if (failed) ++errors;
}

Meter& Meters::operator[](const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return meters_[name];
}

std::string Meters::render(std::string_view family, std::string_view label, std::string_view of_what) const {
  const std::scoped_lock lock(mutex_);
  auto times = format("# HELP {0}_seconds Time of {1}.\n# TYPE {0}_seconds histogram\n", family, of_what);
  auto errors = format("# HELP {0}_errors_total Failures of {1}.\n# TYPE {0}_errors_total counter\n", family, of_what);
  for (const auto& [name, meter] : meters_) {
    const auto labels = format(R"({}="{}")", label, name);
    int64_t count = 0;
    for (size_t index = 0; index < meter.counts.size(); ++index) {
      const auto bound = index < Meter::kBoundsUs.size() ? format("{}", to_seconds(Meter::kBoundsUs[index])) : "+Inf";
      times += format("{}_seconds_bucket{{{},le=\"{}\"}} {}\n", family, labels, bound, count += meter.counts[index]);
    }
    times += format("{0}_seconds_sum{{{1}}} {2}\n{0}_seconds_count{{{1}}} {3}\n", family, labels,
                    to_seconds(meter.total_us), count);
    errors += format("{}_errors_total{{{}}} {}\n", family, labels, meter.errors.load());
  }
  return times + errors;
}

}  // namespace runmeter
