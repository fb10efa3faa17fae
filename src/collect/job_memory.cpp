#include "collect/job_memory.h"

#include <unistd.h>

#include <algorithm>
#include <string_view>
#include <unordered_map>

#include "base/format.h"
#include "base/scan.h"

namespace runmeter {
namespace {

constexpr std::string_view kHugePages = "/sys/kernel/mm/transparent_hugepage";
/// Below this a wrong guess does not matter, and is not worth asking the kernel about.
constexpr int64_t kSmallResident = 4 * kMiB;

/// The kernel does not count faults of these in /proc/vmstat.
bool has_mid_sized_pages(const Root& root) {
  const auto largest =
      format("hugepages-{}kB", root.read_count(format("{}/hpage_pmd_size", kHugePages)).value_or(0) / kKiB);
  return std::ranges::any_of(root.list(kHugePages), [&](const std::string& size) {
    if (!size.starts_with("hugepages-") || size == largest) return false;
    const auto setting = root.read_word(format("{}/{}/enabled", kHugePages, size));
    return !setting.empty() && setting.find("[never]") == std::string::npos;
  });
}

/// Processes of one program mostly map the same files.
int64_t estimate_cache(const Members& members) {
  std::unordered_map<std::string_view, int64_t> by_program;
  int64_t total = 0;
  for (const auto& member : members) {
    auto& largest = by_program[member->process->stat().name];
    const int64_t more = std::max<int64_t>(0, member->process->footprint().file - largest);
    largest += more;
    total += more;
  }
  return total;
}

}  // namespace

JobMemory::JobMemory(const System& system, bool from_start)
    : root_(system.root), shared_(*system.clock), trust_marks_(from_start), huge_faults_at_start_(read_huge_faults()) {}

std::optional<int64_t> JobMemory::read_huge_faults() {
  const auto text = root_.poll("/proc/vmstat").read().value_or("");
  if (text.empty()) return std::nullopt;
  return find_count(text, "thp_fault_alloc").value_or(0);
}

MemoryUse JobMemory::update(const ProcessTree& tree) {
  const auto& members = tree.members();
  MemoryUse use{.used = shared_.update(members, tree.departed()), .cache = estimate_cache(members)};
  const auto growth = [](const Member& member) {
    return std::max<int64_t>(0, member.process->footprint().needed() - member.before.needed());
  };
  int64_t all_growth = 0;
  for (const auto& member : members) all_growth += growth(*member);

  use.peak = use.used;
  for (const auto& member : members) {
    const auto& footprint = member->process->footprint();
    use.swap += footprint.swap;
    if (!member->refreshed) continue;
    if (member->family != 0) {
      // When the spike came is not known, so of the others only what they held all along is added to it.
      const int64_t spike = find_spike(*member);
      const int64_t others = use.used - footprint.needed() - (all_growth - growth(*member));
      // A fork's first mark may be only the pages that it inherited, which its parent counts.
      const bool inherited = member->process->stat().forked_only && member->before.high_water == 0;
      use.peak = std::max(use.peak, spike + (inherited ? 0 : std::max<int64_t>(0, others)));
      member->peak_bytes = spike;
    }
    highest_mark_ = std::max(highest_mark_, footprint.high_water);
    most_file_bytes_ = std::max(most_file_bytes_, footprint.file);
    if (footprint.needed() > 0) member->before = footprint;
    member->faults_before = member->process->stat().faults();
    counts_faults_ = counts_faults_ || member->faults_before > 0;
  }
  trust_marks_ = true;
  if (use.used > 0) last_file_bytes_ = use.cache;
  highest_peak_ = std::max(highest_peak_, use.peak);
  return use;
}

bool JobMemory::mark_is_inflated() const {
  return highest_mark_ - last_file_bytes_ - highest_peak_ > std::max(highest_peak_ / 20, kSmallResident);
}

int64_t JobMemory::find_spike(const Member& member) {
  const auto& now = member.process->footprint();
  if (!trust_marks_ || now.high_water == member.before.high_water) return now.needed();
  const int64_t resident = now.high_water - std::max(now.file, member.before.file);
  if (resident <= now.needed() + (now.needed() / 50)) return now.needed();
  const int64_t faults = member.process->stat().faults() - member.faults_before;
  return without_file_pages(resident, std::max(member.before.needed(), now.needed()), faults);
}

std::optional<int64_t> JobMemory::unseen_peak(const Reaped& child, const Member* last_seen) {
  if (child.high_water_bytes <= highest_mark_) return std::nullopt;
  const bool alone = child.stat && child.stat->children_faults() == 0;
  const int64_t own_file_bytes = last_seen != nullptr ? last_seen->before.file : 0;
  const int64_t resident = child.high_water_bytes - (alone ? own_file_bytes : most_file_bytes_);
  // A descendant may have peaked at any time, but the child itself only since it was last seen.
  const bool recent = alone && last_seen != nullptr;
  const int64_t peak = without_file_pages(std::max<int64_t>(0, resident), recent ? last_seen->before.needed() : 0,
                                          child.totals.faults() - (recent ? last_seen->faults_before : 0));
  highest_peak_ = std::max(highest_peak_, peak);
  return peak;
}

/// A high-water mark includes mapped files. But each new anonymous page takes a fault of its own, where a file's pages
/// come sixteen or more to a fault, so the faults bound what was really needed.
int64_t JobMemory::without_file_pages(int64_t resident, int64_t held_before, int64_t faults) {
  if (!counts_faults_ && faults == 0) return resident;  // Some sandboxes count none.
  const int64_t bound = held_before + (faults * getpagesize());
  if (resident <= bound + (bound / 50)) return resident;
  if (resident < kSmallResident) return bound;
  const auto huge_faults = read_huge_faults();
  if (!huge_faults || !huge_faults_at_start_ || has_mid_sized_pages(root_)) return resident;
  const int64_t huge_page = root_.read_count(format("{}/hpage_pmd_size", kHugePages)).value_or(0);
  return std::min(resident, bound + (std::min(faults, *huge_faults - *huge_faults_at_start_) * huge_page));
}

}  // namespace runmeter
