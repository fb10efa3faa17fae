#include "prices/gpu_models.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "base/scan.h"

namespace runmeter {
namespace {

// Where two names fit, the first wins.
constexpr auto kModels = std::to_array<GpuModel>({
    {"h100 pcie", "nvidia", 756, 2000, 80},
    {"rtx pro 4500", "nvidia", 200, 800, 32},
    {"rtx pro 6000", "nvidia", 480, 1600, 96},
    {"rtx 6000 ada", "nvidia", 364, 960, 48},
    {"rtx 3090", "nvidia", 71, 936, 24},
    {"rtx 4090", "nvidia", 165, 1008, 24},
    {"rtx 5090", "nvidia", 210, 1792, 32},
    {"a6000", "nvidia", 155, 768, 48},
    {"k80", "nvidia", 4, 240, 12},
    {"m60", "nvidia", 5, 160, 8},
    {"p100", "nvidia", 19, 732, 16},
    {"v100", "nvidia", 125, 900, 16},
    {"t4", "nvidia", 65, 320, 16},
    {"t4g", "nvidia", 65, 320, 16},
    {"a10", "nvidia", 125, 600, 24},
    {"a10g", "nvidia", 70, 600, 24},
    {"a30", "nvidia", 165, 933, 24},
    {"a40", "nvidia", 150, 696, 48},
    {"a100", "nvidia", 312, 1555, 40},
    {"l4", "nvidia", 121, 300, 24},
    {"l40", "nvidia", 181, 864, 48},
    {"l40s", "nvidia", 362, 864, 48},
    {"h100", "nvidia", 989, 3350, 80},
    {"gh200", "nvidia", 989, 4000, 96},
    {"h200", "nvidia", 989, 4800, 141},
    {"b200", "nvidia", 2250, 7700, 179},
    {"b300", "nvidia", 2250, 7700, 268},
    {"v520", "amd", 15, 512, 8},
    {"v620", "amd", 40, 512, 32},
    {"v710", "amd", 55, 448, 24},
    {"mi25", "amd", 25, 484, 16},
    {"mi210", "amd", 181, 1600, 64},
    {"mi300x", "amd", 1307, 5300, 192},
});

}  // namespace

const GpuModel* find_gpu_model(std::string_view name) {
  auto words = " " + to_lower(name) + " ";
  std::ranges::replace_if(words, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  const auto* found = std::ranges::find_if(kModels, [&](const GpuModel& model) {
    const size_t at = words.find(model.name);
    return at != std::string::npos && words[at - 1] == ' ' && words[at + model.name.size()] == ' ';
  });
  return found == kModels.end() ? nullptr : found;
}

double worst_slowdown(const GpuModel& current, const GpuModel& other) {
  return std::max({1.0, current.teraflops / other.teraflops, current.gigabytes_a_second / other.gigabytes_a_second});
}

}  // namespace runmeter
