#include "analysis/programs.h"

#include <algorithm>
#include <array>
#include <functional>
#include <tuple>

#include "base/units.h"

namespace runmeter {
namespace {

constexpr size_t kBusiestListed = 20;
constexpr ptrdiff_t kLargestListed = 5;
/// Less than this is rounding, and not worth a row.
constexpr double kSmallestRemainderSeconds = 0.0005;

}  // namespace

std::vector<ProgramUse> rank_programs(std::vector<Program> programs, std::optional<double> total_cpu_seconds) {
  std::ranges::sort(programs, std::greater{},
                    [](const Program& program) { return std::tie(program.cpu_us, program.name); });
  std::vector<ProgramUse> rows;
  ProgramUse others{.name = "(other programs)", .remainder = true};
  double named_seconds = 0;
  for (const auto& program : programs) {
    const double seconds = to_seconds(program.cpu_us);
    named_seconds += seconds;
    const auto as_large = [&](const Program& other) { return other.peak_bytes >= program.peak_bytes; };
    const bool among_largest = std::ranges::count_if(programs, as_large) <= kLargestListed;
    if (!program.name.empty() && (rows.size() < kBusiestListed || among_largest)) {
      rows.push_back({.name = program.name,
                      .cpu_seconds = seconds,
                      .peak_bytes = program.peak_bytes,
                      .processes = program.processes});
    } else {
      others.cpu_seconds += seconds;
      others.peak_bytes = std::max(others.peak_bytes, program.peak_bytes);
    }
  }
  if (others.cpu_seconds > 0) rows.push_back(others);
  const double unnamed_seconds = total_cpu_seconds.value_or(0) - named_seconds;
  if (unnamed_seconds >= kSmallestRemainderSeconds) {
    rows.push_back({.name = "(too brief to name)", .cpu_seconds = unnamed_seconds, .remainder = true});
  }
  return rows;
}

std::optional<std::string> find_daemon_client(const std::vector<Program>& programs) {
  constexpr std::array<std::string_view, 13> kClients = {
      "bazel",   "bazelisk", "buck2",     "buildctl", "docker", "docker-buildx", "docker-compose",
      "nerdctl", "nix",      "nix-build", "sccache",  "srun",   "systemd-run"};
  for (const auto& program : programs) {
    if (std::ranges::find(kClients, program.name) != kClients.end()) return program.name;
  }
  return std::nullopt;
}

}  // namespace runmeter
