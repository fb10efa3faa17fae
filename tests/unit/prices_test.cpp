#include <gmock/gmock.h>

#include "base/format.h"
#include "base/units.h"
#include "collect/rental.h"
#include "feeds/feed.h"
#include "import/price_table.h"
#include "prices/built_in.h"
#include "prices/gpu_models.h"
#include "record/find_cloud.h"
#include "unit/captures.h"
#include "unit/property.h"

namespace runmeter {
namespace {

using testing::HasSubstr;

std::optional<Offer> offer_in(const PriceList& list, const std::string& type, const std::string& region,
                              bool spot = false) {
  const auto bytes = list.encode().value();
  const auto found =
      Catalogue::open(bytes).value().find({.market = {.region = region, .spot = spot}, .instance_type = type});
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

int pick(int below) { return *rc::gen::resize(100, rc::gen::inRange(0, below)); }
std::optional<Price> pick_price() { return pick(4) > 0 ? std::optional(Price{1.0 + pick(50)}) : std::nullopt; }

TEST(Catalogue, FindsWhatAFullScanWould) {
  expect_property([] {
    const ServerQuery query{.market = {.region = pick(2) == 0 ? "" : "r1", .spot = pick(2) == 0},
                            .cpus = 1.0 * pick(8),
                            .memory_bytes = pick(8) * kGiB,
                            .gpus = 1.0 * pick(2),
                            .limit = 1U + pick(4)};
    PriceList list;
    std::vector<double> wanted;
    for (int type = pick(30); type > 0; --type) {
      const ServerSize size{.vcpus = 1.0 * pick(9), .memory_bytes = pick(9) * kGiB, .gpus = 0.5 * pick(4)};
      std::optional<double> cheapest;
      for (int region = pick(4); region > 0; --region) {
        const Offer offer{"v", format("t{}", type), format("r{}", region), size, pick_price(), pick_price()};
        list.add(offer);
        const auto& price = offer.price(query.market.spot);
        if (price && (query.market.region.empty() || region == 1))
          cheapest = std::min(cheapest.value_or(99), price->usd_per_hour);
      }
      if (cheapest && size.vcpus >= query.cpus && size.memory_bytes >= query.memory_bytes && size.gpus >= query.gpus)
        wanted.push_back(*cheapest);
    }
    std::ranges::sort(wanted);
    wanted.resize(std::min(wanted.size(), query.limit));
    const auto bytes = list.encode().value();
    std::vector<double> found;
    for (const auto& offer : Catalogue::open(bytes).value().find(query))
      found.push_back(offer.price(query.market.spot)->usd_per_hour);
    RC_ASSERT(found == wanted);
  });
}

TEST(Catalogue, DamageIsNeverCopiedOn) {
  PriceList list;
  list.add({"v", "t", "r", {.vcpus = 1}, Price{1}});
  const auto whole = list.encode().value();
  for (size_t at = 0; at < whole.size(); ++at) {
    EXPECT_FALSE(Catalogue::open(whole.substr(0, at)));
    auto bytes = whole;
    bytes[at] = static_cast<char>(bytes[at] ^ 0x40);
    const auto catalogue = Catalogue::open(bytes);
    if (!catalogue) continue;
    EXPECT_LE(catalogue->find({}).size(), 1);
    EXPECT_FALSE(catalogue->copy_into(list)) << at;
  }
}

TEST(Catalogue, TheFirstVersionStillOpens) {
  const auto bytes = read_file(RUNMETER_SOURCE "/tests/fixtures/v1-prices").value();
  PriceList list;
  ASSERT_TRUE(Catalogue::open(bytes).value().copy_into(list));
  EXPECT_TRUE(offer_in(list, "big", "north") == (Offer{"acme",
                                                       "big",
                                                       "north",
                                                       {"arm64", 8, 32 * kGiB, 2, "L4", 24 * kGiB, false},
                                                       Price{1.5, 20454},
                                                       Price{0.5, 20454}}));
}

TEST(PriceTable, RowsAddToWhatIsThere) {
  PriceList list;
  ASSERT_TRUE(
      import_prices("Vendor;Instance type;Region;vCPUs;Memory (MiB);OnDemand USD/hour\nAWS;a;R1;2;4096;0,25\n", list));
  EXPECT_EQ(import_prices("vendor,instance_type,region,spot_usd_hour,as_of\naws,a,r1,$0.1,2026-01-02\naws,a,r1,9,2019-"
                          "01-01\naws,b,r1,1,\n",
                          list),
            1);
  const auto offer = offer_in(list, "a", "r1").value();
  EXPECT_EQ(offer.size.memory_bytes, 4 * kGiB);
  EXPECT_EQ(offer.on_demand->usd_per_hour, 0.25);
  EXPECT_EQ(format_day(offer.spot->unix_day), "2026-01-02");
  EXPECT_THAT(
      import_prices("vendor,instance_type,vcpus,memory_mib,ondemand_usd_hour\naws,b,2,1,free\n", list).error().message,
      HasSubstr("line 2, column ondemand_usd_hour"));
}

TEST(GpuModels, AreKnownByWholeWords) {
  for (const auto& [name, model] : {std::pair{"Tesla T4", "t4"},
                                    {"NVIDIA A100-SXM4-80GB", "a100"},
                                    {"NVIDIA A10G", "a10g"},
                                    {"NVIDIA L40S", "l40s"},
                                    {"NVIDIA GH200 480GB", "gh200"},
                                    {"NVIDIA H100 PCIe", "h100 pcie"},
                                    {"AMD Instinct MI300X", "mi300x"}}) {
    EXPECT_EQ(find_gpu_model(name)->name, model);
  }
  EXPECT_EQ(find_gpu_model("NVIDIA RTX A1000"), nullptr);
}

TEST_F(CaptureTest, TheBuiltInPricesAgreeWithTheFullCatalogue) {
  PriceList full;
  ASSERT_TRUE(import_prices(read_data("prices/servers.csv"), full));
  const auto bytes = full.encode().value();
  const auto catalogue = Catalogue::open(bytes).value();
  EXPECT_EQ(catalogue.rows(), 87'574);
  const auto listed = built_in_catalogue().find({.limit = 1000});
  EXPECT_GT(listed.size(), 140);
  for (const auto& offer : listed) {
    const auto same =
        catalogue.find({.market = {offer.vendor, offer.region}, .instance_type = offer.instance_type}).at(0);
    EXPECT_TRUE(same.size == offer.size) << offer.instance_type;
    EXPECT_EQ(same.on_demand->usd_per_hour, offer.on_demand->usd_per_hour);
  }
}

TEST_F(CaptureTest, ExcerptsOfTheRealFeedsAreRead) {
  const auto fetch = [](const std::string& address) -> Result<std::string> {
    if (address.ends_with("locations.json"))
      return R"j({"US East (N. Virginia)": {"code": "us-east-1", "type": "AWS Region"}})j";
    for (const auto& [end, file] :
         {std::pair{"US%20East%20%28N.%20Virginia%29/Linux/index.json", "aws-ondemand-index.json"},
          {"spot.json", "aws-spot.json"},
          {"pricing.yml", "gcp-pricing.yml"},
          {"machinetyperegion.csv", "gcp-machinetyperegion.csv"}}) {
      if (address.ends_with(end)) return read_data(std::string("prices/upstream/") + file);
    }
    return fail(Error{"not found", 404});
  };
  PriceList list;
  Update update{.fetch = fetch, .tell = [](const std::string&) {}, .list = list, .today = 21'000};
  ASSERT_TRUE(update_aws(update));
  ASSERT_TRUE(update_gcp(update));
  const auto graviton = offer_in(list, "c7g.2xlarge", "us-east-1").value();
  EXPECT_TRUE(graviton.size == (ServerSize{"arm64", 8, 16 * kGiB, 0, "", {}, false}));
  EXPECT_EQ(graviton.on_demand->usd_per_hour, 0.29);
  EXPECT_EQ(format_day(graviton.on_demand->unix_day), "2026-08-06");
  EXPECT_EQ(offer_in(list, "m7i.large", "eu-central-1", true)->spot->usd_per_hour, 0.0527);
  EXPECT_FALSE(offer_in(list, "g4dn.xlarge", "")) << "a GPU type must not pass for one without";
  EXPECT_TRUE(offer_in(list, "a2-highgpu-1g", "asia-northeast1")->size ==
              (ServerSize{"x86_64", 12, 85 * kGiB, 1, "A100", 40 * kGiB, false}));
  EXPECT_FALSE(offer_in(list, "a2-highgpu-1g", "africa-south1"));
  EXPECT_EQ(offer_in(list, "e2-micro", "")->size.shared_cpu, true);
}

TEST(Rental, FromTheFirmware) {
  const auto read = [](const char* maker, const char* file, const char* text) {
    const TempFolder root;
    root.write("sys/class/dmi/id/sys_vendor", maker);
    root.write(std::string("sys/class/dmi/id/") + file, text);
    return read_firmware(Root(root.path()));
  };
  EXPECT_TRUE(read("Amazon EC2\n", "product_name", "g5.xlarge\n") ==
              (Cloud{.vendor = "aws", .instance_type = "g5.xlarge"}));
  EXPECT_EQ(read("Google", "product_name", "Google Compute Engine").vendor, "gcp");
  EXPECT_EQ(read("Google", "product_name", "Pixelbook").vendor, "");
  EXPECT_EQ(read("Microsoft Corporation", "chassis_asset_tag", "7783-7084-3265-9085-8269-3286-77").vendor, "azure");
  EXPECT_EQ(read("Microsoft Corporation", "chassis_asset_tag", "1234").vendor, "");
  EXPECT_EQ(read("Hetzner", "product_name", "vServer").vendor, "hetzner");
}

TEST(Rental, FlagsThenSettingsThenTheMachine) {
  const TempFolder files;
  const Root root(files.path());
  files.write(
      "run/cloud-init/instance-data.json",
      R"({"v1": {"cloud_name": "aws", "region": "eu-west-1"}, "ds": {"meta_data": {"instance-type": "m5.large"}}})");
  EXPECT_TRUE(find_cloud(root, {}, {}, {}) == (Cloud{"aws", "eu-west-1", "m5.large"}));
  EXPECT_TRUE(find_cloud(root, {}, {.instance_type = "a"},
                         {.cloud = {.region = "r", .instance_type = "b", .usd_per_hour = 1}}) ==
              (Cloud{"aws", "r", "a"}));
  EXPECT_TRUE(find_cloud(root, {}, {.vendor = "own"}, {}) == Cloud{"own"});
  files.write("run/cloud-init/instance-data.json", R"({"v1": [)");
  EXPECT_TRUE(find_cloud(root, {}, {}, {}) == Cloud{});
}

}  // namespace

}  // namespace runmeter
