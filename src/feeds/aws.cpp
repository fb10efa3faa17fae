#include <algorithm>
#include <cctype>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "feeds/feed.h"
#include "import/json_lookup.h"
#include "import/spelling.h"

namespace runmeter {
namespace {

bool shares_cpu(std::string_view type) {
  return type.size() > 1 && type[0] == 't' && std::isdigit(static_cast<unsigned char>(type[1])) != 0;
}

/// Graviton types have a g after their generation: c7g, im4gn.
bool is_arm(std::string_view type) {
  const auto family = take_until(type, '.');
  const size_t generation = family.find_first_of("0123456789");
  return family == "a1" || (generation != std::string_view::npos && family.substr(generation + 1).starts_with('g'));
}

std::string escape_in_path(std::string_view text) {
  std::string escaped;
  for (const unsigned char c : text)
    escaped += std::isalnum(c) != 0 || c == '.' ? std::string(1, static_cast<char>(c)) : format("%{:02X}", c);
  return escaped;
}

/// The feed describes a type well enough unless it has an accelerator.
void learn_size(Update& update, const std::string& type, const JsonValue& entry) {
  const bool accelerated = to_lower(text_at(entry, {"plc:InstanceFamily"})) == "accelerated computing";
  if (accelerated || type.starts_with("mac") || update.list.size_of("aws", type) != nullptr) return;
  const auto vcpus = parse_number(text_at(entry, {"vCPU"}));
  const auto bytes = parse_bytes(text_at(entry, {"Memory"}));
  if (!vcpus || !bytes) return;
  update.list.set_size("aws", type,
                       {.architecture = is_arm(type) ? "arm64" : "x86_64",
                        .vcpus = *vcpus,
                        .memory_bytes = *bytes,
                        .gpus = 0,
                        .shared_cpu = shares_cpu(type)});
}

Result<> update_on_demand(Update& update, const std::string& location, const std::string& region) {
  const auto text = update.fetch(format(
      "b0.p.awsstatic.com/pricing/2.0/meteredUnitMaps/ec2/USD/current/ec2-ondemand-without-sec-sel/{}/Linux/index.json",
      escape_in_path(location)));
  // Some listed regions have no public prices, and the bucket then says "forbidden" or "not found".
  if (!text) return text.error().code == 403 || text.error().code == 404 ? Result<>() : fail(text.error());
  const auto index = parse_json(*text);
  const auto& entries = value_at(index, {"regions", location.c_str()});
  if (!entries.is_object()) return fail(format("the prices of {} are not in the layout that we know", location));
  const auto published = read_date(text_at(index, {"manifest", "hawkFilePublicationDate"})).value;
  for (const auto& entry : entries) {
    const auto type = text_at(entry, {"Instance Type"});
    learn_size(update, type, entry);
    update.set("aws", type, region, false,
               {parse_number(text_at(entry, {"price"})).value_or(0), published ? *published / kDay : update.today});
  }
  return {};
}

void set_spot_prices(Update& update, const JsonValue& region) {
  for (const auto& family : value_at(region, {"instanceTypes"})) {
    for (const auto& size : value_at(family, {"sizes"})) {
      for (const auto& system : value_at(size, {"valueColumns"})) {
        if (text_at(system, {"name"}) != "linux") continue;
        update.set("aws", text_at(size, {"size"}), text_at(region, {"region"}), true,
                   {parse_number(text_at(system, {"prices", "USD"})).value_or(0), update.today});
      }
    }
  }
}

}  // namespace

Result<> update_aws(Update& update) {
  learn_sizes(update, "aws", shares_cpu);
  const auto locations = update.fetch("b0.p.awsstatic.com/locations/1.0/aws/current/locations.json").map(parse_json);
  if (!locations) return fail(locations.error());
  if (!locations->is_object()) return fail("the list of regions is not in the layout that we know");
  for (const auto& [name, location] : locations->items()) {
    const auto region = text_at(location, {"code"});
    if (text_at(location, {"type"}) != "AWS Region" || (!update.region.empty() && region != update.region)) continue;
    update.tell(format("aws: {}", region));
    if (auto updated = update_on_demand(update, name, region); !updated) return updated;
  }
  if (update.prices == 0)
    return fail("no on-demand prices were found" + (update.region.empty() ? "" : " for " + update.region));
  update.tell("aws: spot prices");
  const auto spot = update.fetch("website.spot.ec2.aws.a2z.com/spot.json").map(parse_json);
  if (!spot) return fail(spot.error());
  const auto& regions = value_at(*spot, {"config", "regions"});
  if (!regions.is_array()) return fail("the spot prices are not in the layout that we know");
  for (const auto& region : regions) set_spot_prices(update, region);
  return {};
}

}  // namespace runmeter
