#include "import/cloud_documents.h"

#include "base/scan.h"
#include "import/json_lookup.h"

namespace runmeter {
namespace {

Cloud from_azure(const JsonValue& compute) {
  if (text_at(compute, {"vmSize"}).empty()) return {};
  return {.vendor = "azure",
          .region = to_lower(text_at(compute, {"location"})),
          .instance_type = text_at(compute, {"vmSize"}),
          .spot = among("spot low", to_lower(text_at(compute, {"priority"})))};
}

}  // namespace

Cloud read_cloud_init(std::string_view json) {
  const auto data = parse_json(json);
  Cloud cloud{.vendor = usual_vendor_name(text_at(data, {"v1", "cloud_name"})),
              .region = text_at(data, {"v1", "region"})};
  if (cloud.vendor.empty() || among("unknown none nocloud lxd wsl", cloud.vendor)) return {};
  const auto& raw = value_at(data, {"ds", value_at(data, {"ds"}).contains("meta_data") ? "meta_data" : "meta-data"});
  // OpenStack has these keys too, for its own names of sizes.
  cloud.instance_type = text_at(raw, {"instance-type"});
  if (const auto life = text_at(raw, {"instance-life-cycle"}); !life.empty()) cloud.spot = life == "spot";
  cloud.complete_from(from_azure(value_at(raw, {"imds", "compute"})));
  return cloud;
}

Cloud read_azure_instance(std::string_view json) { return from_azure(value_at(parse_json(json), {"compute"})); }

Cloud read_upcloud_metadata(std::string_view json) {
  const auto data = parse_json(json);
  if (text_at(data, {"cloud_name"}) != "upcloud") return {};
  return {.vendor = "upcloud", .region = text_at(data, {"region"})};
}

}  // namespace runmeter
