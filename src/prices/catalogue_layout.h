#pragma once

// A catalogue's bytes: a header, the types from the cheapest up, each type's regions, then the names. It is searched
// where it lies, so a query touches only the pages that it needs. docs/format.md is the specification.

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

namespace runmeter {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::array<char, 8> kCatalogueMagic = {'\x89', 'R', 'U', 'N', 'P', 'R', 'C', '\n'};
inline constexpr uint32_t kCatalogueVersion = 1;

struct CatalogueHeader {
  std::array<char, 8> magic = kCatalogueMagic;
  uint32_t version = kCatalogueVersion;
  uint32_t types = 0;
  uint32_t rows = 0;
  uint32_t name_bytes = 0;
  std::array<char, 16> checksum{};  // of all that follows
};

/// Names are offsets of text that a zero byte ends. -1 stands for not known.
struct StoredType {
  double cheapest_on_demand = 0;  // over its regions; infinite if it has no such price
  double cheapest_spot = 0;
  double vcpus = 0;
  double gpus = 0;
  uint32_t vendor = 0;
  uint32_t name = 0;
  uint32_t architecture = 0;
  uint32_t gpu_model = 0;
  int32_t memory_mib = 0;
  int32_t gpu_memory_mib = 0;
  uint32_t first_row = 0;
  uint16_t rows = 0;
  int16_t shared_cpu = 0;
};

struct StoredRow {
  double on_demand = 0;  // infinite if there is none
  double spot = 0;
  uint32_t region = 0;
  uint16_t on_demand_day = 0;
  uint16_t spot_day = 0;
};

static_assert(sizeof(CatalogueHeader) == 40 && sizeof(StoredType) == 64 && sizeof(StoredRow) == 24);

}  // namespace runmeter
