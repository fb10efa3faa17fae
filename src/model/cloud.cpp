#include "model/cloud.h"

#include "base/format.h"
#include "base/scan.h"

namespace runmeter {

void Cloud::complete_from(const Cloud& weaker) {
  if (!vendor.empty() && !weaker.vendor.empty() && vendor != weaker.vendor) return;
  const bool same_type = instance_type.empty() || weaker.instance_type.empty() || instance_type == weaker.instance_type;
  if (vendor.empty()) vendor = weaker.vendor;
  if (region.empty()) region = weaker.region;
  if (instance_type.empty()) instance_type = weaker.instance_type;
  if (!spot) spot = weaker.spot;
  if (!usd_per_hour && same_type) usd_per_hour = weaker.usd_per_hour;
}

std::string usual_vendor_name(std::string_view name) {
  auto lower = to_lower(trim(name));
  if (among("amazon ec2 aws-china aws-gov", lower)) return "aws";
  if (among("gce google", lower)) return "gcp";
  if (lower == "microsoft") return "azure";
  return lower == "hcloud" ? "hetzner" : lower;
}

std::string usual_architecture_name(std::string_view name) {
  auto lower = to_lower(trim(name));
  if (among("aarch64 arm", lower)) return "arm64";
  return among("amd64 x64 x86 x86-64 i386", lower) ? "x86_64" : lower;
}

Result<std::string> parse_vendor(std::string_view text) {
  if (trim(text).empty() || text.size() > 100) return fail("a vendor's name is 1 to 100 bytes long");
  return usual_vendor_name(text);
}

Result<std::string> parse_region(std::string_view text) {
  auto region = to_lower(trim(text));
  // Azure shows "East US" for eastus.
  std::erase(region, ' ');
  if (region.empty() || region.size() > 100 ||
      region.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") != std::string::npos)
    return fail(format("'{}' is not a region's code such as us-east-1", text));
  return region;
}

Result<std::string> parse_architecture(std::string_view text) {
  auto name = usual_architecture_name(text);
  if (!among("x86_64 arm64 any", name)) return fail(format("'{}' is none of x86_64, arm64 and any", text));
  return name;
}

Result<std::string> parse_gpu_vendor(std::string_view text) {
  auto name = to_lower(trim(text));
  if (!among("nvidia amd any", name)) return fail(format("'{}' is none of nvidia, amd and any", text));
  return name;
}

}  // namespace runmeter
