#pragma once

#include <cstdint>
#include <string_view>

namespace runmeter {

/// Rough figures from the makers' data sheets. They only rank GPUs and bound a slowdown.
struct GpuModel {
  std::string_view name;
  std::string_view vendor;
  double teraflops;  // dense, at half precision where the card has it
  double gigabytes_a_second;
  int64_t memory_gib;  // of its smallest version
};

/// The model that a driver's or a catalogue's name speaks of, such as "NVIDIA A100-SXM4-80GB" or "A100".
const GpuModel* find_gpu_model(std::string_view name);

/// How many times longer `other` may take than `current`, whether compute or memory binds. Never below 1.
double worst_slowdown(const GpuModel& current, const GpuModel& other);

}  // namespace runmeter
