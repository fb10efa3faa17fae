#include "model/request.h"

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"

namespace runmeter {
namespace {

std::optional<double> parse_cpus(std::string_view text) {
  const bool millicores = text.ends_with('m');
  const auto number = parse_number(text.substr(0, text.size() - (millicores ? 1 : 0)));
  if (!number || *number <= 0) return std::nullopt;
  return millicores ? *number / 1000 : *number;
}

Result<> set_part(Request& request, std::string_view key, std::string_view value) {
  if (key == "cpu" || key == "cpus") {
    request.cpus = parse_cpus(value);
    if (!request.cpus) return fail(format("'{}' is not a number of CPUs such as 4, 1.5 or 500m", value));
  } else if (key == "memory" || key == "mem") {
    const auto bytes = parse_memory(value);
    if (!bytes) return fail(bytes.error());
    request.memory_bytes = *bytes;
  } else if (key == "gpu" || key == "gpus") {
    request.gpus = parse_count(value);
    if (!request.gpus) return fail(format("'{}' is not a whole number of GPUs", value));
  } else {
    return fail(format("unknown resource '{}'; write it as in cpu=4,memory=8G,gpu=1", key));
  }
  return {};
}

}  // namespace

Result<Request> parse_request(std::string_view text) {
  Request request;
  for (auto part : split(text, ',')) {
    if (trim(part).empty()) continue;
    const auto key = to_lower(trim(take_until(part, '=')));
    if (const auto set = set_part(request, key, trim(part)); !set) return fail(set.error());
  }
  return request;
}

Result<int64_t> parse_memory(std::string_view text) {
  auto bytes = parse_bytes(text);
  // Slurm reads a bare 8000 as MiB and Kubernetes as bytes.
  if (bytes && *bytes < kMiB) return fail(format("{} is under 1 MiB; give a unit, as in 512M or 8G", text));
  return bytes;
}

Result<int64_t> parse_interval(std::string_view text) {
  const auto interval = parse_duration(text);
  if (interval && *interval >= 100 * kMillisecond && *interval <= 60 * kSecond) return *interval;
  return fail(format("'{}' is not an interval from 0.1 to 60 seconds", text));
}

}  // namespace runmeter
