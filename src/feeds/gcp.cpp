#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "feeds/feed.h"
#include "import/cell_reader.h"
#include "prices/gpu_models.h"

namespace runmeter {
namespace {

constexpr std::string_view kRepository =
    "raw.githubusercontent.com/Cyclenerd/google-cloud-pricing-cost-calculator/master";

struct Availability {
  double vcpus = 0;
  bool shared_cpu = false;
  std::set<std::string> regions;
};

using Types = std::map<std::string, Availability>;

/// The price list also prices types where they are not offered, at times very cheaply.
Result<Types> read_availability(const Table& table) {
  CellReader cells(table);
  const auto name = table.column("name");
  const auto cpus = table.column("cpus");
  const auto shared = table.column("shared_cpu");
  const auto zone = table.column("zone");
  Types types;
  for (size_t row = 0; row < table.rows() && cells.status(); ++row) {
    cells.move_to(row);
    auto& type = types[std::string(cells.text(name))];
    type.vcpus = cells.amount(cpus).value_or(0);
    type.shared_cpu = cells.flag(shared) == true;
    type.regions.emplace(cells.text(zone));
  }
  return cells.status().map([&] { return std::move(types); });
}

ServerSize read_size(std::string_view name, const YAML::Node& type, const Availability& available) {
  const auto family = take_until(name, '-');
  ServerSize size{.architecture = family.ends_with('a') || family == "a4x" ? "arm64" : "x86_64",
                  .vcpus = available.vcpus,
                  .memory_bytes = round_to_whole(std::clamp(type["ram"].as<double>(), 0.0, 1e6) * kGiB),
                  .gpus = 0,
                  .shared_cpu = available.shared_cpu};
  // A GPU is a key of its own, such as "l4" or "a100-80gb", with their number.
  for (const auto& field : type) {
    const auto key = field.first.as<std::string>();
    const auto* model = find_gpu_model(key == "rtx6000" ? "rtx pro 6000" : key);
    if (model == nullptr) continue;
    const auto count = std::clamp(field.second.as<double>(), 0.0, 1e3);
    const auto bytes = parse_bytes(key.substr(key.rfind('-') + 1)).value_or(model->memory_gib * kGiB);
    size.gpus = count;
    std::ranges::transform(model->name, std::back_inserter(size.gpu_model),
                           [](unsigned char c) { return std::toupper(c); });
    size.gpu_memory_bytes = round_to_whole(static_cast<double>(bytes) * std::min(1.0, count));
  }
  return size;
}

void read_prices(Update& update, const std::string& text, const Types& types) {
  const auto document = YAML::Load(text);
  const auto day = std::clamp<int64_t>(document["about"]["timestamp"].as<int64_t>() / 86400, 0, update.today);
  for (const auto& entry : document["compute"]["instance"]) {
    const auto name = entry.first.as<std::string>();
    const auto available = types.find(name);
    if (available == types.end()) continue;
    if (update.list.size_of("gcp", name) == nullptr)
      update.list.set_size("gcp", name, read_size(name, entry.second, available->second));
    for (const auto& cost : entry.second["cost"]) {
      const auto region = cost.first.as<std::string>();
      if (!available->second.regions.contains(region)) continue;
      update.set("gcp", name, region, false, {cost.second["hour"].as<double>(0), day});
      update.set("gcp", name, region, true, {cost.second["hour_spot"].as<double>(0), day});
    }
  }
}

}  // namespace

Result<> update_gcp(Update& update) {
  update.tell("gcp: all regions");
  const auto types = update.fetch(format("{}/tools/machinetyperegion.csv", kRepository))
                         .and_then([](const std::string& text) { return Table::read(text, "zone", "ZONE"); })
                         .and_then(read_availability);
  if (!types) return fail(types.error());
  const auto text = update.fetch(format("{}/pricing.yml", kRepository));
  if (!text) return fail(text.error());
  try {
    read_prices(update, *text, *types);
  } catch (const YAML::Exception& error) {
    return fail(format("the prices are not in the layout that we know: {}", error.what()));
  }
  return {};
}

}  // namespace runmeter
