#include "collect/shared_memory.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace runmeter {
namespace {

/// Stands for the shmem pool where a family is expected.
constexpr int64_t kShmem = -1;

MemoryShare& share_in(Member& member, int64_t family) { return family == kShmem ? member.shmem : member.anonymous; }

bool takes_part(const Member& member, int64_t family) {
  return family == kShmem ? member.shmem.size > 0 : member.family == family;
}

/// The member of its family that a forked process most likely got its pages from.
Member* find_lender(const Member& child, const Members& members) {
  const auto related = [&](const Member* other) {
    return other != nullptr && other->family != 0 && other->family_stack == child.process->stat().stack_address;
  };
  if (related(child.parent)) return child.parent;
  Member* largest = nullptr;
  for (const auto& other : members) {
    if (related(other.get()) && (largest == nullptr || other->anonymous.size > largest->anonymous.size)) {
      largest = other.get();
    }
  }
  return largest;
}

/// The processes are read one by one while they run. Pages that one maps or unmaps meanwhile shift the others' shares.
/// Empty if one has left altogether.
std::optional<int64_t> most_counted_twice(const std::vector<Member*>& sharers, int64_t family) {
  int64_t bytes = 0;
  for (auto* member : sharers) {
    const auto now = member->process->peek_footprint();
    if (!now) return std::nullopt;
    bytes += family == kShmem
                 ? std::abs(now->shmem - member->shmem.size)
                 : std::clamp<int64_t>(member->anonymous.size - now->anonymous, 0, member->anonymous.shared);
  }
  return bytes;
}

}  // namespace

bool borrows_address_space(const Member& member) {
  if (member.parent == nullptr || !member.process->stat().forked_only) return false;
  // A real fork does not copy the parent's mappings of file pages.
  const auto& own = member.process->footprint();
  const auto& parents = member.parent->process->footprint();
  return own.file > 0 && own.file == parents.file && std::abs(own.anonymous - parents.anonymous) <= own.anonymous / 50;
}

int64_t SharedMemory::update(const Members& members, const Members& departed) {
  for (const auto& member : departed) leave(*member);
  for (const auto& member : members) {
    if (member->refreshed) follow(*member, members);
  }
  const int64_t estimate = settle(members);

  in_doubt_ = false;
  budget_.earn_until(clock_->monotonic_us());
  measure_if_needed(shmem_, members, kShmem, estimate);
  int64_t total = shmem_.pool.total();
  for (auto& [family, group] : families_) {
    measure_if_needed(group, members, family, estimate);
    total += group.pool.total();
  }
  return total;
}

void SharedMemory::follow(Member& member, const Members& members) {
  const auto& stat = member.process->stat();
  const auto& footprint = member.process->footprint();
  const bool absent = footprint.needed() == 0 || borrows_address_space(member);
  if (absent || stat.stack_address != member.family_stack || stat.forked_only != member.family_forked) leave(member);
  if (absent) return;

  if (member.family == 0) {
    join(member, members);
  } else {
    // A fault that added no page may have replaced a shared page with a copy.
    auto& pool = families_[member.family].pool;
    const int64_t growth = std::max<int64_t>(0, footprint.anonymous - member.anonymous.size);
    const int64_t faulted = (stat.faults() - member.faults_before) * getpagesize();
    pool.add_doubt(std::clamp<int64_t>(faulted - growth, 0, member.anonymous.shared));
  }
  families_[member.family].pool.resize(member.anonymous, footprint.anonymous, false);
  shmem_.pool.resize(member.shmem, footprint.shmem, true);
}

void SharedMemory::join(Member& member, const Members& members) {
  const auto& stat = member.process->stat();
  auto* lender = stat.forked_only ? find_lender(member, members) : nullptr;
  member.family = lender != nullptr ? lender->family : ++last_family_;
  member.family_stack = stat.stack_address;
  member.family_forked = stat.forked_only;
  if (lender == nullptr) return;
  const int64_t inherited = std::min(member.process->footprint().anonymous, lender->process->footprint().high_water);
  families_[member.family].pool.resize(member.anonymous, inherited, true);
  lender->anonymous.shared = std::max(lender->anonymous.shared, std::min(inherited, lender->anonymous.size));
}

void SharedMemory::leave(Member& member) {
  if (member.family == 0) return;
  families_[member.family].pool.resize(member.anonymous, 0, false);
  shmem_.pool.resize(member.shmem, 0, false);
  member.family = 0;
}

int64_t SharedMemory::settle(const Members& members) {
  shmem_.largest = 0;
  for (auto& [family, group] : families_) group.largest = group.members = 0;
  for (const auto& member : members) {
    if (member->family == 0) continue;
    auto& group = families_[member->family];
    group.largest = std::max(group.largest, member->anonymous.size);
    ++group.members;
    shmem_.largest = std::max(shmem_.largest, member->shmem.size);
  }
  std::erase_if(families_, [](const auto& entry) { return entry.second.members == 0; });

  shmem_.pool.settle(shmem_.largest);
  int64_t total = shmem_.pool.total();
  for (auto& [family, group] : families_) {
    group.pool.settle(group.largest);
    total += group.pool.total();
  }
  return total;
}

void SharedMemory::measure_if_needed(Group& group, const Members& members, int64_t family, int64_t job_bytes) {
  const int64_t tolerance = std::max(job_bytes / 50, kMiB / 2);
  if (group.pool.doubt() <= tolerance) return;
  in_doubt_ = true;
  std::vector<Member*> sharers;
  int64_t resident = 0;
  int64_t largest_resident = 0;
  for (const auto& member : members) {
    if (!takes_part(*member, family)) continue;
    sharers.push_back(member.get());
    const int64_t size = member->process->footprint().needed() + member->process->footprint().file;
    resident += size;
    largest_resident = std::max(largest_resident, size);
  }
  const int64_t reads = std::ssize(sharers);
  const bool changing = group.pool.recent_doubt() > tolerance;
  if (!budget_.allows(reads, resident, largest_resident, changing)) {
    if (!changing) shortfall_ = "measuring which pages the processes share would have slowed them";
    return;
  }

  const int64_t began_us = clock_->monotonic_us();
  int64_t total = 0;
  bool unreadable = false;
  for (auto* member : sharers) {
    auto& share = share_in(*member, family);
    const auto rollup = member->process->read_rollup();
    if (!rollup) {
      total += share.size - share.shared;
      unreadable = true;
      continue;
    }
    // The process may have grown or shrunk since its size was read. The lower of the two views holds in both cases.
    const int64_t counted = family == kShmem
                                ? std::min(share.size, rollup->proportional_shmem)
                                : std::clamp<int64_t>(share.size - (rollup->anonymous - rollup->proportional_anonymous),
                                                      0, rollup->proportional_anonymous);
    total += counted;
    share.shared = std::clamp<int64_t>(2 * (share.size - counted), 0, std::min(share.size, rollup->shared_dirty));
  }
  if (const auto doubled = most_counted_twice(sharers, family)) {
    group.pool.set_measured(total - *doubled, group.largest);
    if (unreadable) shortfall_ = "smaps_rollup of a process cannot be read, so its pages count as shared";
  }
  budget_.spend(clock_->monotonic_us() - began_us, reads, resident);
}

}  // namespace runmeter
