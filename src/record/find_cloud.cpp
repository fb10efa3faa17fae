#include "record/find_cloud.h"

#include "collect/rental.h"
#include "history/cloud_memory.h"
#include "import/cloud_documents.h"

namespace runmeter {

Cloud find_cloud(const Root& root, const Hardware& hardware, Cloud flags, const Settings& settings) {
  auto cloud = std::move(flags);
  cloud.complete_from(settings.cloud);
  if (const auto home = find_home()) cloud.complete_from(recall_cloud(cloud_memory_path(*home, hardware)));
  if (!cloud.vendor.empty() && !cloud.region.empty() && !cloud.instance_type.empty()) return cloud;
  cloud.complete_from(read_firmware(root));
  if (const auto data = root.read("/run/cloud-init/instance-data.json")) cloud.complete_from(read_cloud_init(*data));
  return cloud;
}

}  // namespace runmeter
