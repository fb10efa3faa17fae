#include "import/price_table.h"

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "import/cell_reader.h"
#include "model/cloud.h"

namespace runmeter {
namespace {

using Column = CellReader::Column;

class PriceReader {
 public:
  explicit PriceReader(const Table& table) : table_(table), cells_(table) {}

  Result<int64_t> read_into(PriceList& list) {
    if (!vendor_ || !type_) return fail("the header needs vendor and instance_type");
    if (!on_demand_ && !spot_) return fail("the header needs ondemand_usd_hour or spot_usd_hour");
    int64_t priced = 0;
    int64_t unsized = 0;
    for (size_t row = 0; row < table_.rows() && cells_.status(); ++row) {
      cells_.move_to(row);
      auto offer = read_prices();
      if (!offer.on_demand && !offer.spot) continue;
      if (const auto size = read_size(list.size_of(offer.vendor, offer.instance_type)))
        list.set_size(offer.vendor, offer.instance_type, *size);
      // A file of prices alone may name types that nothing else describes.
      if (list.set_prices(offer)) {
        ++priced;
      } else if (vcpus_) {
        cells_.refuse(cells_.text(vcpus_).empty() ? vcpus_ : memory_, "leaves the type without a size");
      } else {
        ++unsized;
      }
    }
    if (cells_.status() && priced == 0) return fail("no row has both a price and a size (vcpus and memory_mib)");
    return cells_.status().map([&] { return unsized; });
  }

 private:
  std::string name(Column column) {
    if (cells_.text(column).empty() || cells_.text(column).size() > 200) cells_.refuse(column, "is not a name");
    return std::string(cells_.text(column));
  }

  Offer read_prices() {
    const int64_t day = std::min<int64_t>(cells_.date(date_).value_or(0) / kDay, UINT16_MAX);
    const auto price = [&](Column column) {
      const auto usd = cells_.amount(column, "$");
      return usd > 0 ? std::optional(Price{usd.value_or(0), day}) : std::nullopt;
    };
    return {.vendor = usual_vendor_name(name(vendor_)),
            .instance_type = name(type_),
            .region = to_lower(cells_.text(region_)),
            .on_demand = price(on_demand_),
            .spot = price(spot_)};
  }

  std::optional<int64_t> mebibytes(Column column) {
    const auto bytes = cells_.bytes(column, kMiB);
    if (bytes > 1e15) cells_.refuse(column, "is too large for MiB");
    return bytes && *bytes <= 1e15 ? std::optional(round_to_whole(*bytes)) : std::nullopt;
  }

  /// A column that the file lacks leaves what is known.
  std::optional<ServerSize> read_size(const ServerSize* known) {
    const auto vcpus = cells_.amount(vcpus_);
    const auto memory = mebibytes(memory_);
    if (!vcpus || !memory) return std::nullopt;
    auto size = known != nullptr ? *known : ServerSize{.architecture = "x86_64", .gpus = 0, .shared_cpu = false};
    size.vcpus = *vcpus;
    size.memory_bytes = *memory;
    if (architecture_) size.architecture = usual_architecture_name(cells_.text(architecture_));
    if (gpu_model_) size.gpu_model = cells_.text(gpu_model_);
    if (gpus_) size.gpus = cells_.amount(gpus_);
    if (gpu_memory_) size.gpu_memory_bytes = mebibytes(gpu_memory_);
    if (shared_) size.shared_cpu = cells_.flag(shared_);
    return size;
  }

  const Table& table_;
  CellReader cells_;
  Column vendor_ = table_.column("vendor");
  Column type_ = table_.column("instance_type");
  Column region_ = table_.column("region");
  Column architecture_ = table_.column("arch");
  Column vcpus_ = table_.column("vcpus");
  Column memory_ = table_.column("memory_mib");
  Column gpus_ = table_.column("gpu_count");
  Column gpu_model_ = table_.column("gpu_model");
  Column gpu_memory_ = table_.column("gpu_memory_mib");
  Column shared_ = table_.column("shared_cpu");
  Column on_demand_ = table_.column("ondemand_usd_hour");
  Column spot_ = table_.column("spot_usd_hour");
  Column date_ = table_.column("as_of");
};

}  // namespace

Result<int64_t> import_prices(std::string_view text, PriceList& list) {
  return Table::read(text, "instance_type", "instance_type").and_then([&](const Table& table) {
    return PriceReader(table).read_into(list);
  });
}

}  // namespace runmeter
