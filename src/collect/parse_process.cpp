#include "collect/parse_process.h"

#include <algorithm>
#include <array>
#include <csignal>

#include "base/scan.h"

namespace runmeter {
namespace {

constexpr uint64_t kForkedOnlyFlag = 0x40;
constexpr uint64_t kKernelThreadFlag = 0x200000;

}  // namespace

std::optional<ProcessStat> parse_process_stat(std::string_view text) {
  // The name may hold any byte, brackets and newlines too.
  const size_t open = text.find('(');
  const size_t close = text.rfind(')');
  if (open == std::string_view::npos || close == std::string_view::npos || close < open) return std::nullopt;
  std::array<std::string_view, 36> words;
  split_words(text.substr(close + 1), words);
  const auto word = [&](size_t number) { return words.at(number - 3); };  // numbered as in proc(5)
  const auto field = [&](size_t number) { return parse_count(word(number)).value_or(0); };
  if (!parse_count(word(4)) || !parse_count(word(22))) return std::nullopt;

  const auto flags = static_cast<uint64_t>(field(9));
  return ProcessStat{.name = std::string(text.substr(open + 1, close - open - 1)),
                     .state = word(3).front(),
                     .parent = static_cast<pid_t>(field(4)),
                     .has_terminal = field(7) != 0,
                     .kernel_thread = (flags & kKernelThreadFlag) != 0,
                     .forked_only = (flags & kForkedOnlyFlag) != 0,
                     .ignores_children = (static_cast<uint64_t>(field(33)) & (1U << (SIGCHLD - 1U))) != 0,
                     .signals_exit = word(38) != "0",
                     .minor_faults = field(10),
                     .major_faults = field(12),
                     .system_us = field(15) * kTickUs,
                     .children_minor_faults = field(11),
                     .children_major_faults = field(13),
                     .children_user_us = field(16) * kTickUs,
                     .children_system_us = field(17) * kTickUs,
                     .threads = field(20),
                     .start_tick = field(22),
                     .resident_pages = field(24),
                     .stack_address = field(28)};
}

std::optional<Footprint> parse_footprint(std::string_view status) {
  status.remove_prefix(std::min(status.find("\nVm"), status.size()));
  const auto resident = find_count(status, "VmRSS");
  if (!resident) return std::nullopt;
  // Kernels before 4.5 do not split the resident size.
  return Footprint{.anonymous = find_count(status, "RssAnon").value_or(*resident),
                   .shmem = find_count(status, "RssShmem").value_or(0),
                   .file = find_count(status, "RssFile").value_or(0),
                   .swap = find_count(status, "VmSwap").value_or(0),
                   .high_water = find_count(status, "VmHWM").value_or(*resident)};
}

std::optional<Rollup> parse_rollup(std::string_view text, const Footprint& footprint) {
  const auto proportional = find_count(text, "Pss");
  const auto anonymous = find_count(text, "Anonymous");
  if (!proportional || !anonymous) return std::nullopt;
  // Kernels before 5.3 give one proportional size. Taking all file pages off it errs low, as our estimates should.
  const int64_t unsplit = std::max<int64_t>(0, *proportional - footprint.file);
  const int64_t private_dirty = find_count(text, "Private_Dirty").value_or(0);
  const int64_t unsplit_anonymous =
      std::min(*anonymous, std::max(unsplit - footprint.shmem, std::min(unsplit, private_dirty)));
  return Rollup{.anonymous = *anonymous,
                .proportional_anonymous = find_count(text, "Pss_Anon").value_or(unsplit_anonymous),
                .proportional_shmem = find_count(text, "Pss_Shmem").value_or(unsplit - unsplit_anonymous),
                .shared_dirty = find_count(text, "Shared_Dirty").value_or(0)};
}

}  // namespace runmeter
