#include "net/cloud_detection.h"

#include <algorithm>
#include <cctype>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "import/cloud_documents.h"
#include "net/http_client.h"

namespace runmeter {
namespace {

/// A web page that answers every path is no metadata.
bool is_name(std::string_view text) {
  return text.size() <= 100 && std::ranges::all_of(text, [](unsigned char c) {
           return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_';
         });
}

class Service {
 public:
  explicit Service(std::string endpoint) : endpoint_(std::move(endpoint)) {
    if (endpoint_.ends_with('/')) endpoint_.pop_back();
  }

  /// Empty if it has no such answer.
  std::string ask(const std::string& path, const std::string& header = {}, const char* method = "GET") {
    if (silence_) return {};
    const auto answer = HttpClient::open(endpoint_ + path, "/", {.body_bytes = kMiB, .timeout_ms = 2000})
                            .and_then([&](HttpClient client) {
                              client.bypass_proxy();
                              return client.request(method, header);
                            });
    if (!answer && answer.error().code == 0 && !answered_) silence_ = answer.error();
    answered_ = true;
    return std::string(trim(answer.value_or("")));
  }

  [[nodiscard]] const std::optional<Error>& silence() const { return silence_; }

 private:
  std::string endpoint_;
  bool answered_ = false;
  std::optional<Error> silence_;
};

Cloud ask_gcp(Service& service) {
  const auto ask = [&](const std::string& key) {
    return service.ask("/computeMetadata/v1/instance/" + key, "Metadata-Flavor: Google");
  };
  const auto type = ask("machine-type");
  if (type.find("/machineTypes/") == std::string::npos) return {};
  const std::string zone(base_name(ask("zone")));
  return {.vendor = "gcp",
          .region = zone.substr(0, zone.rfind('-')),
          .instance_type = std::string(base_name(type)),
          .spot = ask("scheduling/preemptible") == "TRUE"};
}

Cloud ask_azure(Service& service) {
  return read_azure_instance(service.ask("/metadata/instance?api-version=2021-08-01", "Metadata: true"));
}

Cloud ask_hetzner(Service& service) {
  if (!parse_count(service.ask("/hetzner/v1/metadata/instance-id"))) return {};
  return {.vendor = "hetzner", .region = service.ask("/hetzner/v1/metadata/region")};
}

Cloud ask_upcloud(Service& service) { return read_upcloud_metadata(service.ask("/metadata/v1.json")); }

Cloud ask_aws(Service& service) {
  // OpenStack answers on AWS's paths too.
  if (service.ask("/openstack/latest/meta_data.json").starts_with('{'))
    return {.vendor = "openstack", .instance_type = service.ask("/latest/meta-data/instance-type")};
  const auto token = service.ask("/latest/api/token", "X-aws-ec2-metadata-token-ttl-seconds: 60", "PUT");
  const bool usable =
      !token.empty() && std::ranges::all_of(token, [](unsigned char c) { return std::isgraph(c) != 0; });
  const auto ask = [&](const std::string& key) {
    return service.ask("/latest/meta-data/" + key, usable ? "X-aws-ec2-metadata-token: " + token : "");
  };
  const auto type = ask("instance-type");
  if (type.find('.') == std::string::npos) return {};
  return {.vendor = "aws",
          .region = ask("placement/region"),
          .instance_type = type,
          .spot = ask("instance-life-cycle") == "spot"};
}

}  // namespace

Result<Cloud> detect_cloud(const std::string& endpoint) {
  Service service(endpoint);
  for (const auto ask : {ask_gcp, ask_azure, ask_hetzner, ask_upcloud, ask_aws}) {
    auto cloud = ask(service);
    if (!cloud.vendor.empty() && is_name(cloud.region) && is_name(cloud.instance_type)) return cloud;
  }
  const auto& silence = service.silence();
  return fail(format("{}; set vendor and instance_type, or hourly_price, under [cloud] in the settings",
                     silence ? format("no metadata service answers ({})", silence->message)
                             : "the metadata service is of no vendor that we know, or this is a container on AWS that "
                               "needs a hop limit of 2"));
}

}  // namespace runmeter
