#include "feeds/feed.h"

#include <algorithm>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "import/cell_reader.h"
#include "model/cloud.h"
#include "prices/gpu_models.h"

namespace runmeter {
namespace {

/// Azure names the Arm sizes with a p after their number of cores: Standard_D4ps_v5.
std::string architecture_by_name(std::string_view type) {
  take_until(type, '_');
  const auto size = take_until(type, '_');
  return size.find('p', size.find_first_of("0123456789")) == std::string_view::npos ? "x86_64" : "arm64";
}

/// `details` is a Python dictionary for AWS, and `name` may end as "A100-80GB" does.
std::optional<int64_t> gpu_memory_of(std::string_view name, std::string_view details, double count) {
  constexpr std::string_view kKey = "'SizeInMiB': ";
  if (const size_t at = details.find(kKey); at != std::string_view::npos) {
    const auto rest = details.substr(at + kKey.size());
    const auto mebibytes = parse_count(rest.substr(0, rest.find_first_not_of("0123456789")));
    if (mebibytes && *mebibytes < kGiB) return *mebibytes * kMiB;
  }
  const auto* model = find_gpu_model(name);
  if (model == nullptr) return std::nullopt;
  const auto stated = parse_bytes(name.substr(name.rfind('-') + 1));
  return round_to_whole(static_cast<double>(stated.value_or(model->memory_gib * kGiB)) * std::min(1.0, count));
}

Result<> read_sizes(Update& update, const Table& table, const std::string& vendor,
                    bool (*shares_cpu)(std::string_view)) {
  CellReader cells(table);
  const auto type_column = table.column("instancetype");
  for (size_t row = 0; row < table.rows(); ++row) {
    cells.move_to(row);
    const std::string type(cells.text(type_column));
    if (type.empty() || update.list.size_of(vendor, type) != nullptr) continue;
    const auto vcpus = cells.amount(table.column("vcpus"));
    const auto bytes = cells.bytes(table.column("memorygib"), kGiB);
    const auto gpu = cells.text(table.column("acceleratorname"));
    const double gpus = cells.amount(table.column("acceleratorcount")).value_or(0);
    const auto architecture = usual_architecture_name(cells.text(table.column("arch")));
    if (!cells.status()) return cells.status();
    // Other accelerators, and Macs, are no use to the jobs that we size.
    if (!vcpus || !bytes || (gpus > 0 && find_gpu_model(gpu) == nullptr) || architecture.ends_with("_mac")) continue;
    update.list.set_size(
        vendor, type,
        {.architecture = architecture.empty() ? architecture_by_name(type) : architecture,
         .vcpus = *vcpus,
         .memory_bytes = round_to_whole(*bytes),
         .gpus = gpus,
         .gpu_model = std::string(gpu),
         .gpu_memory_bytes = gpus > 0 ? gpu_memory_of(gpu, cells.text(table.column("gpuinfo")), gpus) : std::nullopt,
         .shared_cpu = shares_cpu(type)});
  }
  return {};
}

}  // namespace

void Update::set(const std::string& vendor, const std::string& type, const std::string& in_region, bool spot,
                 Price price) {
  const bool plausible = price.usd_per_hour > 0 && price.usd_per_hour < 1e9;
  if (!plausible || in_region.empty() || (!region.empty() && region != in_region)) return;
  Offer offer{.vendor = vendor, .instance_type = type, .region = in_region};
  (spot ? offer.spot : offer.on_demand) = price;
  if (list.set_prices(offer)) ++prices;
}

void learn_sizes(Update& update, const std::string& vendor, bool (*shares_cpu)(std::string_view type)) {
  const auto learned =
      update
          .fetch(
              format("raw.githubusercontent.com/skypilot-org/skypilot-catalog/master/catalogs/v8/{}/vms.csv", vendor))
          .and_then([](const std::string& text) { return Table::read(text, "instancetype", "InstanceType"); })
          .and_then([&](const Table& table) { return read_sizes(update, table, vendor, shares_cpu); });
  if (!learned)
    update.tell(format("{}: new types may be left out, for want of their sizes: {}", vendor, learned.error().message));
}

}  // namespace runmeter
