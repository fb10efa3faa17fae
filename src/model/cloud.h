#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace runmeter {

/// What the machine is rented as. Empty means not known.
struct Cloud {
  std::string vendor;
  std::string region;
  std::string instance_type;
  std::optional<bool> spot;
  std::optional<double> usd_per_hour;  // the user's own, which wins over any catalogue

  /// Takes what it lacks from a weaker source, unless that speaks of another vendor.
  void complete_from(const Cloud& weaker);

  bool operator==(const Cloud&) const = default;
};

/// "aws" for "Amazon" and "EC2", "gcp" for "GCE", and so on. Other names only go to lower case.
std::string usual_vendor_name(std::string_view name);
/// "arm64" for "aarch64", "x86_64" for "amd64".
std::string usual_architecture_name(std::string_view name);

// For flags and settings. Each gives the usual name.
Result<std::string> parse_vendor(std::string_view text);
Result<std::string> parse_region(std::string_view text);
Result<std::string> parse_architecture(std::string_view text);
Result<std::string> parse_gpu_vendor(std::string_view text);

}  // namespace runmeter
