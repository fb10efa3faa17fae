#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "model/catalogue.h"

namespace runmeter {

/// How a column of a series file becomes a metric of the catalogue.
struct Mapping {
  Series series;
  double factor = 1;  // into the metric's unit
  bool rate = false;  // the column is a counter's rise a second
  bool unit_assumed = false;
};

/// `target` is "KEY", then "[DEVICE]" for a GPU's metric, then ":UNIT". Without a unit, the end of the column's name
/// may give one, as in memory_kib; otherwise it is the key's own.
Result<Mapping> parse_mapping(std::string_view column, std::string_view target);

/// For a column that is named by a key of the catalogue.
std::optional<Mapping> mapping_by_key(std::string_view column);
/// For a column whose name leaves no doubt, such as cpu_percent or gpu_memory_mib.
std::optional<Mapping> mapping_by_name(std::string_view column);

}  // namespace runmeter
