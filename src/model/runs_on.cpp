#include "model/runs_on.h"

#include <algorithm>

#include "base/escape.h"
#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"

namespace runmeter {
namespace {

constexpr size_t kLongestLabel = 1024;

/// A workflow's list of labels comes with commas.
std::vector<std::string_view> split_parts(std::string_view text) {
  std::vector<std::string_view> parts;
  for (const auto label : split(text.substr(0, kLongestLabel), ',')) {
    for (const auto part : split(label, '/')) parts.push_back(trim(part));
  }
  std::erase(parts, "");
  return parts;
}

std::string key_of(std::string_view part) { return to_lower(trim(part.substr(0, part.find('=')))); }

/// Returns what is allowed, if the value is not.
std::optional<std::string_view> take(RunsOn& label, std::string_view key, const std::string& value) {
  if (key == "metrics") {
    label.record = !among("false no off 0", value);
    if (label.record && !among("true yes on 1", value)) return "true or false; using the default, true";
  } else if (key == "metrics_interval") {
    const int64_t interval_us = parse_duration(value).value_or(0);
    label.interval_us.reset();
    if (interval_us < kSecond || interval_us > 60 * kSecond) return "1 to 60 seconds; using the default, 1";
    label.interval_us = interval_us;
  } else if (key == "cpu") {
    const double cpus = parse_number(value).value_or(0);
    if (cpus < 1 || cpus > 4096) return "1 to 4096; using the default, the machine's own number";
    label.cpus = cpus;
  } else if (key == "tenancy") {
    if (!among("spot on_demand on-demand ondemand", value))
      return "spot or on_demand; using the default, what the machine says";
    label.spot = value == "spot";
  } else if (key == "gpu" && value.empty()) {
    return "a model such as l4, or none; using the default, the GPUs that the job opens";
  }
  return std::nullopt;
}

}  // namespace

RunsOn parse_runs_on(std::string_view text) {
  RunsOn label;
  if (text.size() > kLongestLabel)
    label.warnings.push_back(format("runs-on: only the first {} bytes are read", kLongestLabel));
  for (const auto part : split_parts(text)) {
    const size_t equals = part.find('=');
    const auto key = key_of(part);
    if (equals == std::string_view::npos || key.empty()) continue;
    const auto value = trim(part.substr(equals + 1));
    if (const auto allowed = take(label, key, to_lower(value))) {
      label.warnings.push_back(
          format("runs-on: {} is '{}', but must be {}", key, clip(printable(value), 40), *allowed));
    } else if (!among("metrics metrics_interval", key)) {
      label.rented = label.rented || among("cpu gpu tenancy", key);
      std::erase_if(label.labels, [&](const Label& earlier) { return earlier.key == key; });
      label.labels.push_back({key, std::string(value)});
    }
  }
  return label;
}

std::string rewrite_runs_on(std::string_view text, std::vector<Label> changes) {
  std::vector<std::string> parts;
  const auto apply = [&](Label& change) {
    if (!change.value.empty()) parts.push_back(format("{}={}", change.key, std::exchange(change.value, "")));
  };
  for (const auto part : split_parts(text)) {
    if (const auto change = std::ranges::find(changes, key_of(part), &Label::key); change != changes.end()) {
      apply(*change);
    } else {
      parts.push_back(printable(part));
    }
  }
  std::ranges::for_each(changes, apply);
  return join(parts, "/");
}

}  // namespace runmeter
