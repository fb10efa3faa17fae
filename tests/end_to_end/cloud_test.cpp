#include <atomic>
#include <map>

#include "base/format.h"
#include "end_to_end/fixture.h"
#include "support/mock_server.h"

namespace runmeter {
namespace {

using testing::HasSubstr;

struct Page {
  std::string request;  // a part of it
  std::string body;
  std::string header;  // that it needs
};

MockServer::Answer serving(std::vector<Page> pages) {
  return [pages = std::move(pages)](const std::string& request) {
    for (const auto& page : pages) {
      if (request.find(page.request) == std::string::npos) continue;
      return request.find(page.header) == std::string::npos ? MockServer::status(401) : MockServer::ok(page.body);
    }
    return MockServer::status(404);
  };
}

class Clouds : public EndToEnd {
 public:
  [[nodiscard]] Finished detect(const MockServer& service) const {
    return runmeter({"cloud", "detect", "--endpoint", service.url}, {.environment = {"RUNMETER_VENDOR="}});
  }
  [[nodiscard]] Finished update(const MockServer& mirror, const Words& flags = {}) const {
    return runmeter(Words{"prices", "update", "--mirror", mirror.url} + flags);
  }
  [[nodiscard]] Json find(const std::string& type, const Words& flags = {}) const {
    return Json::parse(runmeter(Words{"prices", "find", "--json", "--instance-type", type} + flags).out)["servers"][0];
  }

  const std::vector<Page> feeds = {
      {"/aws/vms.csv",
       "InstanceType,AcceleratorName,AcceleratorCount,vCPUs,MemoryGiB,GpuInfo,Arch\n"
       "g9.large,L4,1.0,2.0,8.0,\"{'Gpus': [{'MemoryInfo': {'SizeInMiB': 22888}}]}\",x86_64\n"},
      {"/locations.json",
       R"({"Far North": {"code": "north-1", "type": "AWS Region"}, "Closed": {"code": "closed-1", "type": "AWS Region"}})"},
      {"/Far%20North/Linux/index.json",
       R"({"regions": {"Far North": {"a": {"Instance Type": "g9.large", "price": "0.5"}}}})"},
      {"/spot.json",
       R"({"config": {"regions": [{"region": "north-1", "instanceTypes": [{"sizes": [{"size": "g9.large", "valueColumns":
         [{"name": "linux", "prices": {"USD": "0.2"}}, {"name": "mswin", "prices": {"USD": "0.1"}}]}]}]}]}})"},
      {"/machinetyperegion.csv",
       "NAME;CPUS;SHARED_CPU;MEMORY_GB;DEPRECATED;ZONE\nn9-standard-2;2;False;8.00;;south1\n"},
      {"/pricing.yml",
       "about: {timestamp: 1767225600}\ncompute: {instance: {n9-standard-2: {cpu: 2, ram: 8, cost: {south1: {hour: "
       "0.07}, west1: {hour: 0.01}}}}}"},
      {"/azure/vms.csv", "InstanceType,AcceleratorName,AcceleratorCount,vCPUs,MemoryGiB\nStandard_D2ps_v9,,,2,8\n"},
      {"/prices.azure.com/api/retail/prices?skip=1 ", R"({"NextPageLink": null, "Items": [
         {"armSkuName": "Standard_D2ps_v9", "armRegionName": "east", "retailPrice": 0.02, "skuName": "D2ps v9 Spot", "unitOfMeasure": "1 Hour"},
         {"armSkuName": "Standard_D2ps_v9", "armRegionName": "east", "retailPrice": 0.01, "meterName": "D2ps v9 Low Priority", "unitOfMeasure": "1 Hour"},
         {"armSkuName": "Standard_D2ps_v9", "armRegionName": "east", "retailPrice": 0.2, "productName": "Dps Windows", "unitOfMeasure": "1 Hour"}]})"},
      {"/prices.azure.com/api/retail/prices?$filter=serviceName%20eq",
       R"({"NextPageLink": "nowhere:///other?skip=1", "Items": [
         {"armSkuName": "Standard_D2ps_v9", "armRegionName": "east", "retailPrice": 0.08, "skuName": "D2ps v9", "unitOfMeasure": "1 Hour"}]})"}};
};

TEST_F(Clouds, EachVendorIsAskedInItsOwnWay) {
  const std::string token = "X-aws-ec2-metadata-token: abc";
  const std::string flavor = "Metadata-Flavor: Google";
  const std::map<std::string, std::vector<Page>> vendors = {
      {"aws, eu-west-1, g5.xlarge, spot\n",
       {{"PUT /latest/api/token", "abc", "token-ttl-seconds"},
        {"/instance-type", "g5.xlarge", token},
        {"/placement/region", "eu-west-1", token},
        {"/instance-life-cycle", "spot", token}}},
      {"gcp, us-central1, e2-small\n",
       {{"/machine-type", "projects/1/machineTypes/e2-small", flavor},
        {"/zone", "projects/1/zones/us-central1-a", flavor}}},
      {"azure, eastus, Standard_B2s\n",
       {{"/metadata/instance?", R"({"compute": {"vmSize": "Standard_B2s", "location": "EastUS"}})", "Metadata: true"}}},
      {"hetzner, eu-central\n",
       {{"/hetzner/v1/metadata/instance-id", "42"}, {"/hetzner/v1/metadata/region", "eu-central"}}},
      {"upcloud, fi-hel1\n", {{"/metadata/v1.json", R"({"cloud_name": "upcloud", "region": "fi-hel1"})"}}},
      {"openstack, m1.small\n", {{"/openstack/", "{}"}, {"/latest/meta-data/instance-type", "m1.small"}}}};
  for (const auto& [wanted, pages] : vendors) {
    // On a real cloud, this machine's firmware may add to an answer that lacks something.
    EXPECT_THAT(detect(MockServer(serving(pages))).out, testing::StartsWith(wanted.substr(0, wanted.size() - 1)));
  }
}

TEST_F(Clouds, TheAnswerIsRememberedAndARunNeverAsks) {
  std::atomic<int> requests = 0;
  const auto answer = serving({{"/instance-type", "m7i.large"}, {"/placement/region", "us-east-1"}});
  const MockServer service([&](const std::string& request) {
    ++requests;
    return answer(request);
  });
  ASSERT_EQ(detect(service).code, 0);
  requests = 0;
  const auto finished = wrap(kBrief, {}, {.environment = {"RUNMETER_VENDOR=", "RUNMETER_METADATA_URL=" + service.url}});
  EXPECT_THAT(finished.err, HasSubstr("at $0.101 an hour"));
  EXPECT_EQ(show()["cloud"]["instance_type"], "m7i.large");
  EXPECT_EQ(requests, 0);
}

TEST_F(Clouds, SilenceOrAWebPageIsNoCloud) {
  EXPECT_THAT(detect(MockServer({})).err, HasSubstr("no metadata service answers"));
  const auto finished = detect(MockServer(serving({{"/", "<html>Sign in at example.com</html>"}})));
  EXPECT_EQ(finished.code, 1);
  EXPECT_THAT(finished.err, HasSubstr("no vendor that we know"));
}

TEST_F(Clouds, AnUpdateReadsEveryFeedAndKeepsOtherRows) {
  folder.write(
      "own.csv",
      "vendor,instance_type,region,vcpus,memory_mib,ondemand_usd_hour,as_of\nacme,box,here,2,4096,0.3,2025-05-05\n");
  ASSERT_EQ(runmeter({"prices", "import", "own.csv"}).code, 0);
  const auto finished = update(MockServer(serving(feeds)));
  ASSERT_EQ(finished.code, 0) << finished.err;
  EXPECT_THAT(finished.err, HasSubstr("azure: page 2"));
  EXPECT_EQ(find("g9.large", {"--gpu-memory", "22G"})["usd_per_hour"], 0.5);
  EXPECT_EQ(find("g9.large", {"--spot"})["usd_per_hour"], 0.2);
  EXPECT_EQ(find("n9-standard-2")["region"], "south1");
  EXPECT_EQ(find("Standard_D2ps_v9", {"--arch", "aarch64"})["usd_per_hour"], 0.08);
  EXPECT_EQ(find("Standard_D2ps_v9", {"--spot"})["usd_per_hour"], 0.02);
  EXPECT_EQ(find("box")["as_of"], "2025-05-05");
  EXPECT_EQ(find("ccx13")["as_of"], "2026-08-17");
}

TEST_F(Clouds, AFailedUpdateKeepsTheOldCatalogue) {
  ASSERT_EQ(update(MockServer(serving(feeds)), {"--vendor", "gcp"}).code, 0);
  const auto before = folder.read("home/prices");
  for (const auto* feed :
       {"/locations.json", "/Far%20North/", "/spot.json", "/pricing.yml", "/machinetyperegion.csv", "?skip=1"}) {
    auto broken = feeds;
    broken.insert(broken.begin(), {feed, "<html>{"});
    const auto finished = update(MockServer(serving(broken)));
    EXPECT_EQ(finished.code, 1) << feed;
    EXPECT_THAT(finished.err, HasSubstr("The catalogue is unchanged"));
    EXPECT_EQ(folder.read("home/prices"), before);
  }
}

TEST_F(Clouds, ADamagedCatalogueFailsNoJob) {
  folder.write("home/prices", "rubbish");
  const auto finished = wrap(kBrief, {"--instance-type", "m7i.large"});
  EXPECT_EQ(finished.code, 0);
  EXPECT_THAT(finished.err, testing::AllOf(HasSubstr("using the built-in prices"), HasSubstr("This run cost")));
  EXPECT_THAT(runmeter({"prices", "find"}).err, HasSubstr("delete it"));
}

}  // namespace

}  // namespace runmeter
