#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/run.h"

namespace runmeter {

/// CPU and peak memory by program name, in bounded space.
class ProgramTable {
 public:
  void credit(std::string_view name, int64_t cpu_us, std::optional<int64_t> peak_bytes, bool new_process);
  [[nodiscard]] const std::vector<Program>& programs() const { return programs_; }

 private:
  Program& find_or_add(std::string_view name);
  void fold_lesser_half();

  std::vector<Program> programs_;
};

}  // namespace runmeter
