#include "model/phase.h"

#include <algorithm>

namespace runmeter {

void apply_marks(std::span<const PhaseMark> marks, std::vector<Phase>& phases) {
  for (const auto& mark : marks) {
    const auto index = static_cast<size_t>(mark.phase);
    if (index >= kMaxPhases) continue;
    phases.resize(std::max(phases.size(), index + 1));
    auto& phase = phases[index];
    if (mark.name.empty()) {
      phase.to_us = std::max(mark.time_us, phase.from_us);
      phase.exit_code = mark.exit_code;
    } else {
      phase = {.name = mark.name, .from_us = std::max<int64_t>(0, mark.time_us)};
      if (mark.parent && *mark.parent >= 0 && *mark.parent < mark.phase) phase.parent = *mark.parent;
    }
    if (mark.bytes) phase.bytes = mark.bytes;
  }
}

}  // namespace runmeter
