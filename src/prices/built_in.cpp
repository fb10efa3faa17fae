#include "prices/built_in.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/units.h"

namespace runmeter {
namespace {

// Linux list prices on demand, without tax, disks or traffic. docs/cost.md credits where they were looked up.

enum class Cores : uint8_t { own, shared, unknown };
using enum Cores;

/// Holds its text, because the loader would have to relocate each pointer at every start of runmeter.
class Word {
 public:
  consteval Word(const char* text) { std::ranges::copy(std::string_view(text), text_.begin()); }
  [[nodiscard]] std::string text() const { return text_.data(); }

 private:
  std::array<char, 32> text_{};
};

struct Listed {
  Word type;
  Word architecture;
  double vcpus;
  double memory_gib;
  double usd_per_hour;
  Cores cores = own;
  double gpus = 0;
  Word gpu_model = "";
  int64_t gpu_memory_mib = 0;
};

constexpr Word kX86 = "x86_64";
constexpr Word kArm = "arm64";

constexpr auto kAws = std::to_array<Listed>({
    {"t3.micro", kX86, 2, 1, 0.0104, shared},
    {"t3.small", kX86, 2, 2, 0.0208, shared},
    {"t3.medium", kX86, 2, 4, 0.0416, shared},
    {"t3.large", kX86, 2, 8, 0.0832, shared},
    {"t4g.small", kArm, 2, 2, 0.0168, shared},
    {"t4g.medium", kArm, 2, 4, 0.0336, shared},
    {"c6a.large", kX86, 2, 4, 0.0765},
    {"c6a.xlarge", kX86, 4, 8, 0.153},
    {"c6a.2xlarge", kX86, 8, 16, 0.306},
    {"c6a.4xlarge", kX86, 16, 32, 0.612},
    {"c6a.8xlarge", kX86, 32, 64, 1.224},
    {"c6a.16xlarge", kX86, 64, 128, 2.448},
    {"c7i.large", kX86, 2, 4, 0.08925},
    {"c7i.xlarge", kX86, 4, 8, 0.1785},
    {"c7i.2xlarge", kX86, 8, 16, 0.357},
    {"c7i.4xlarge", kX86, 16, 32, 0.714},
    {"c7g.large", kArm, 2, 4, 0.0725},
    {"c7g.xlarge", kArm, 4, 8, 0.145},
    {"c7g.2xlarge", kArm, 8, 16, 0.29},
    {"c7g.4xlarge", kArm, 16, 32, 0.58},
    {"c7g.8xlarge", kArm, 32, 64, 1.16},
    {"m5.large", kX86, 2, 8, 0.096},
    {"m5.xlarge", kX86, 4, 16, 0.192},
    {"m5.2xlarge", kX86, 8, 32, 0.384},
    {"m5.4xlarge", kX86, 16, 64, 0.768},
    {"m6a.large", kX86, 2, 8, 0.0864},
    {"m6a.xlarge", kX86, 4, 16, 0.1728},
    {"m6a.2xlarge", kX86, 8, 32, 0.3456},
    {"m6a.4xlarge", kX86, 16, 64, 0.6912},
    {"m6a.8xlarge", kX86, 32, 128, 1.3824},
    {"m6a.24xlarge", kX86, 96, 384, 4.1472},
    {"m7i.large", kX86, 2, 8, 0.1008},
    {"m7i.xlarge", kX86, 4, 16, 0.2016},
    {"m7i.2xlarge", kX86, 8, 32, 0.4032},
    {"m7i.4xlarge", kX86, 16, 64, 0.8064},
    {"m7g.large", kArm, 2, 8, 0.0816},
    {"m7g.xlarge", kArm, 4, 16, 0.1632},
    {"m7g.2xlarge", kArm, 8, 32, 0.3264},
    {"m7g.4xlarge", kArm, 16, 64, 0.6528},
    {"r6a.large", kX86, 2, 16, 0.1134},
    {"r6a.xlarge", kX86, 4, 32, 0.2268},
    {"r6a.2xlarge", kX86, 8, 64, 0.4536},
    {"r6a.4xlarge", kX86, 16, 128, 0.9072},
    {"r6a.8xlarge", kX86, 32, 256, 1.8144},
    {"r6a.16xlarge", kX86, 64, 512, 3.6288},
    {"r6a.48xlarge", kX86, 192, 1536, 10.8864},
    {"g4ad.xlarge", kX86, 4, 16, 0.37853, own, 1, "V520", 8192},
    {"g5g.xlarge", kArm, 4, 8, 0.42, own, 1, "T4G", 16384},
    {"p4d.24xlarge", kX86, 96, 1152, 21.957642, own, 8, "A100", 40960},
    {"p5.4xlarge", kX86, 16, 256, 6.88, own, 1, "H100", 81920},
    {"p5.48xlarge", kX86, 192, 2048, 55.04, own, 8, "H100", 81920},
    {"p5en.48xlarge", kX86, 192, 2048, 63.296, own, 8, "H200", 144384},
    {"g4dn.xlarge", kX86, 4, 16, 0.526, own, 1, "T4", 16384},
    {"g4dn.2xlarge", kX86, 8, 32, 0.752, own, 1, "T4", 16384},
    {"g4dn.4xlarge", kX86, 16, 64, 1.204, own, 1, "T4", 16384},
    {"g4dn.12xlarge", kX86, 48, 192, 3.912, own, 4, "T4", 16384},
    {"g5.xlarge", kX86, 4, 16, 1.006, own, 1, "A10G", 22888},
    {"g5.2xlarge", kX86, 8, 32, 1.212, own, 1, "A10G", 22888},
    {"g5.4xlarge", kX86, 16, 64, 1.624, own, 1, "A10G", 22888},
    {"g5.12xlarge", kX86, 48, 192, 5.672, own, 4, "A10G", 22888},
    {"g5.48xlarge", kX86, 192, 768, 16.288, own, 8, "A10G", 22888},
    {"g6.xlarge", kX86, 4, 16, 0.8048, own, 1, "L4", 22888},
    {"g6.2xlarge", kX86, 8, 32, 0.9776, own, 1, "L4", 22888},
    {"g6.12xlarge", kX86, 48, 192, 4.6016, own, 4, "L4", 22888},
    {"g6e.xlarge", kX86, 4, 32, 1.861, own, 1, "L40S", 45776},
    {"g6e.2xlarge", kX86, 8, 64, 2.24208, own, 1, "L40S", 45776},
    {"g6e.12xlarge", kX86, 48, 384, 10.49264, own, 4, "L40S", 45776},
});

constexpr auto kGcp = std::to_array<Listed>({
    {"e2-small", kX86, 2, 2, 0.016753, shared},
    {"e2-medium", kX86, 2, 4, 0.033506, shared},
    {"e2-standard-2", kX86, 2, 8, 0.067011},
    {"e2-standard-4", kX86, 4, 16, 0.134023},
    {"e2-standard-8", kX86, 8, 32, 0.268046},
    {"e2-standard-16", kX86, 16, 64, 0.536091},
    {"e2-standard-32", kX86, 32, 128, 1.072183},
    {"e2-highcpu-2", kX86, 2, 2, 0.04947},
    {"e2-highcpu-4", kX86, 4, 4, 0.09894},
    {"e2-highcpu-8", kX86, 8, 8, 0.197881},
    {"e2-highcpu-16", kX86, 16, 16, 0.395762},
    {"e2-highcpu-32", kX86, 32, 32, 0.791524},
    {"e2-highmem-2", kX86, 2, 16, 0.0904},
    {"e2-highmem-4", kX86, 4, 32, 0.180799},
    {"e2-highmem-8", kX86, 8, 64, 0.361599},
    {"e2-highmem-16", kX86, 16, 128, 0.723197},
    {"n2-standard-4", kX86, 4, 16, 0.194236},
    {"n2-standard-8", kX86, 8, 32, 0.388472},
    {"n2-standard-16", kX86, 16, 64, 0.776944},
    {"n2-standard-64", kX86, 64, 256, 3.107776},
    {"c4a-standard-2", kArm, 2, 8, 0.0898},
    {"c4a-standard-4", kArm, 4, 16, 0.1796},
    {"c4a-standard-8", kArm, 8, 32, 0.3592},
    {"c4a-standard-16", kArm, 16, 64, 0.7184},
    {"g2-standard-4", kX86, 4, 16, 0.706832, own, 1, "L4", 23034},
    {"g2-standard-8", kX86, 8, 32, 0.853624, own, 1, "L4", 23034},
    {"g2-standard-24", kX86, 24, 96, 2.000833, own, 2, "L4", 23034},
    {"g2-standard-48", kX86, 48, 192, 4.001665, own, 4, "L4", 23034},
    {"a2-highgpu-1g", kX86, 12, 85, 3.673385, own, 1, "A100", 40960},
    {"a2-highgpu-2g", kX86, 24, 170, 7.34677, own, 2, "A100", 40960},
    {"a2-highgpu-4g", kX86, 48, 340, 14.69354, own, 4, "A100", 40960},
    {"a2-ultragpu-1g", kX86, 12, 170, 5.068798, own, 1, "A100", 81920},
    {"a3-highgpu-8g", kX86, 208, 1872, 88.49, own, 8, "H100", 81559},
});

constexpr auto kAzure = std::to_array<Listed>({
    {"Standard_B1s", kX86, 1, 1, 0.0104, shared},
    {"Standard_B2s", kX86, 2, 4, 0.0416, shared},
    {"Standard_D4as_v5", kX86, 4, 16, 0.172},
    {"Standard_D8as_v5", kX86, 8, 32, 0.344},
    {"Standard_D16as_v5", kX86, 16, 64, 0.688},
    {"Standard_D32as_v5", kX86, 32, 128, 1.376},
    {"Standard_D2as_v6", kX86, 2, 8, 0.0908},
    {"Standard_D4as_v6", kX86, 4, 16, 0.182},
    {"Standard_D2s_v5", kX86, 2, 8, 0.096},
    {"Standard_D4s_v5", kX86, 4, 16, 0.192},
    {"Standard_D8s_v5", kX86, 8, 32, 0.384},
    {"Standard_D16s_v5", kX86, 16, 64, 0.768},
    {"Standard_D2ps_v5", kArm, 2, 8, 0.077},
    {"Standard_D4ps_v5", kArm, 4, 16, 0.154},
    {"Standard_D8ps_v5", kArm, 8, 32, 0.308},
    {"Standard_F2s_v2", kX86, 2, 4, 0.0846},
    {"Standard_F4s_v2", kX86, 4, 8, 0.169},
    {"Standard_F8s_v2", kX86, 8, 16, 0.338},
    {"Standard_F16s_v2", kX86, 16, 32, 0.677},
    {"Standard_E2s_v5", kX86, 2, 16, 0.126},
    {"Standard_E4s_v5", kX86, 4, 32, 0.252},
    {"Standard_E8s_v5", kX86, 8, 64, 0.504},
    {"Standard_E16s_v5", kX86, 16, 128, 1.008},
    {"Standard_E32s_v5", kX86, 32, 256, 2.016},
    {"Standard_E64s_v5", kX86, 64, 512, 4.032},
    {"Standard_NC4as_T4_v3", kX86, 4, 28, 0.526, own, 1, "T4", 16384},
    {"Standard_NC8as_T4_v3", kX86, 8, 56, 0.752, own, 1, "T4", 16384},
    {"Standard_NC24ads_A100_v4", kX86, 24, 220, 3.673, own, 1, "A100", 81920},
    {"Standard_NC48ads_A100_v4", kX86, 48, 440, 7.346, own, 2, "A100", 81920},
    {"Standard_NC40ads_H100_v5", kX86, 40, 320, 6.98, own, 1, "H100", 95830},
    {"Standard_ND96isr_H100_v5", kX86, 96, 1900, 98.32, own, 8, "H100", 81920},
});

constexpr auto kHetzner = std::to_array<Listed>({
    {"cpx22", kX86, 2, 4, 0.037, shared},
    {"cpx32", kX86, 4, 8, 0.0668, shared},
    {"cpx42", kX86, 8, 16, 0.1298, shared},
    {"cpx62", kX86, 16, 32, 0.2418, shared},
    {"ccx13", kX86, 2, 8, 0.0806},
    {"ccx23", kX86, 4, 16, 0.1603},
    {"ccx33", kX86, 8, 32, 0.2576},
    {"ccx43", kX86, 16, 64, 0.5126},
    {"ccx53", kX86, 32, 128, 0.9899},
    {"ccx63", kX86, 48, 192, 1.5831},
});

constexpr auto kUpcloud = std::to_array<Listed>({
    {"STARTER-1xCPU-2GB", kX86, 1, 2, 0.0103, unknown},
    {"STARTER-2xCPU-4GB", kX86, 2, 4, 0.0207, unknown},
    {"STARTER-2xCPU-8GB", kX86, 2, 8, 0.031, unknown},
    {"STARTER-4xCPU-16GB", kX86, 4, 16, 0.0482, unknown},
    {"PREMIUM-2xCPU-4GB", kX86, 2, 4, 0.0448, unknown},
    {"PREMIUM-4xCPU-8GB", kX86, 4, 8, 0.0895, unknown},
    {"PREMIUM-8xCPU-32GB", kX86, 8, 32, 0.3305, unknown},
    {"PREMIUM-16xCPU-64GB", kX86, 16, 64, 0.661, unknown},
});

struct Vendor {
  std::string_view name;
  std::string_view region;
  int64_t unix_day;
  std::span<const Listed> types;
};

constexpr auto kVendors = std::to_array<Vendor>({
    {"aws", "us-east-1", 20671, kAws},    // 2026-08-06
    {"gcp", "us-central1", 20664, kGcp},  // 2026-07-30
    {"azure", "eastus", 20622, kAzure},   // 2026-06-18
    {"hetzner", "eu", 20682, kHetzner},   // 2026-08-17
    {"upcloud", "eu", 20619, kUpcloud},   // 2026-06-15
});

Offer to_offer(const Vendor& vendor, const Listed& listed) {
  Offer offer{.vendor = std::string(vendor.name),
              .instance_type = listed.type.text(),
              .region = std::string(vendor.region),
              .size = {.architecture = listed.architecture.text(),
                       .vcpus = listed.vcpus,
                       .memory_bytes = round_to_whole(listed.memory_gib * kGiB),
                       .gpus = listed.gpus,
                       .gpu_model = listed.gpu_model.text()},
              .on_demand = Price{listed.usd_per_hour, vendor.unix_day}};
  if (listed.gpus > 0) offer.size.gpu_memory_bytes = listed.gpu_memory_mib * kMiB;
  if (listed.cores != unknown) offer.size.shared_cpu = listed.cores == shared;
  return offer;
}

std::string encode_table() {
  PriceList list;
  for (const auto& vendor : kVendors) {
    for (const auto& listed : vendor.types) list.add(to_offer(vendor, listed));
  }
  return list.encode().value();
}

}  // namespace

const Catalogue& built_in_catalogue() {
  static const auto bytes = encode_table();
  static const auto catalogue = Catalogue::open(bytes).value();
  return catalogue;
}

std::string_view main_region(std::string_view vendor) {
  const auto* found = std::ranges::find(kVendors, vendor, &Vendor::name);
  return found == kVendors.end() ? "" : found->region;
}

}  // namespace runmeter
