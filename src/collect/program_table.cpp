#include "collect/program_table.h"

#include <algorithm>
#include <functional>

namespace runmeter {

void ProgramTable::credit(std::string_view name, int64_t cpu_us, std::optional<int64_t> peak_bytes, bool new_process) {
  auto& program = find_or_add(name.empty() ? "?" : name);
  program.cpu_us += cpu_us;
  program.peak_bytes = std::max(program.peak_bytes, peak_bytes);
  if (new_process) ++program.processes;
}

Program& ProgramTable::find_or_add(std::string_view name) {
  const auto known = std::ranges::find(programs_, name, &Program::name);
  if (known != programs_.end()) return *known;
  if (programs_.size() == Run::kMaxPrograms) fold_lesser_half();
  return programs_.emplace_back(Program{.name = std::string(name)});
}

/// Keeps the busiest quarter and, of the rest, as many of the largest.
void ProgramTable::fold_lesser_half() {
  constexpr auto kQuarter = static_cast<ptrdiff_t>(Run::kMaxPrograms / 4);
  std::ranges::sort(programs_, std::greater{}, &Program::cpu_us);
  std::ranges::sort(programs_.begin() + kQuarter, programs_.end(), std::greater{}, &Program::peak_bytes);
  Program others;
  std::vector<Program> kept;
  for (auto& program : programs_) {
    if (!program.name.empty() && std::ssize(kept) < 2 * kQuarter) {
      kept.push_back(std::move(program));
      continue;
    }
    others.cpu_us += program.cpu_us;
    others.peak_bytes = std::max(others.peak_bytes, program.peak_bytes);
    others.processes += program.processes;
  }
  kept.push_back(others);
  programs_ = std::move(kept);
}

}  // namespace runmeter
