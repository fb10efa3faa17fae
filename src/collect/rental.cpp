#include "collect/rental.h"

#include <algorithm>

#include "base/scan.h"
#include "os/environment.h"

namespace runmeter {

Cloud read_firmware(const Root& root) {
  const auto read = [&](const std::string& name) { return root.read_word("/sys/class/dmi/id/" + name); };
  const auto maker = read("sys_vendor");
  if (maker == "Amazon EC2") {
    const auto product = read("product_name");
    return {.vendor = "aws", .instance_type = product.find('.') == std::string::npos ? "" : product};
  }
  if (maker == "Xen" && root.read_word("/sys/hypervisor/uuid").starts_with("ec2")) return {.vendor = "aws"};
  if (maker == "Google" && read("product_name") == "Google Compute Engine") return {.vendor = "gcp"};
  // The maker alone fits any guest of Hyper-V.
  if (maker == "Microsoft Corporation" && read("chassis_asset_tag") == "7783-7084-3265-9085-8269-3286-77")
    return {.vendor = "azure"};
  return {.vendor = maker == "Hetzner" || maker == "UpCloud" ? to_lower(maker) : ""};
}

Layout read_own_layout() {
  const auto count = [](const char* name) { return parse_count(get_variable(name).value_or("")).value_or(0); };
  const int64_t step_nodes = count("SLURM_STEP_NUM_NODES");
  const int64_t local_ranks = count("LOCAL_WORLD_SIZE");
  const int64_t slurm_nodes =
      step_nodes > 0 ? step_nodes : std::max(count("SLURM_JOB_NUM_NODES"), count("SLURM_NNODES"));
  const int64_t torch_nodes =
      std::max(count("GROUP_WORLD_SIZE"), local_ranks > 0 ? count("WORLD_SIZE") / local_ranks : 0);
  return {.nodes = std::max({int64_t{1}, slurm_nodes, torch_nodes}),
          .siblings = std::max({int64_t{1}, local_ranks,
                                step_nodes > 0 ? ((count("SLURM_STEP_NUM_TASKS") - 1) / step_nodes) + 1 : 0}) -
                      1};
}

}  // namespace runmeter
