#include "collect/gpu_users.h"

#include <algorithm>

#include "base/format.h"
#include "base/units.h"

namespace runmeter {
namespace {

constexpr std::string_view kHostNamespace = "pid:[4026531836]";
/// A driver lists a process for as long as its memory takes to free.
constexpr int64_t kRemembered = 30 * kSecond;
constexpr int64_t kWallTimePerScanTime = 2000;

}  // namespace

bool in_host_pid_namespace(const Root& root) { return root.link_target("/proc/self/ns/pid") == kHostNamespace; }

GpuUsers::GpuUsers(const System& system, const ProcessTree& tree)
    : system_(system), tree_(&tree), trusts_pids_(in_host_pid_namespace(system.root)) {}

bool GpuUsers::is_ours(int64_t pid, int64_t time_us) {
  const auto was_reaped = [&](const Reaped& child) { return child.pid == pid; };
  if (tree_->contains(static_cast<pid_t>(pid)) || tree_->find_last_seen(static_cast<pid_t>(pid)) != nullptr ||
      std::ranges::any_of(tree_->reaped(), was_reaped)) {
    if (last_seen_us_.insert_or_assign(pid, time_us).second) {
      std::erase_if(last_seen_us_, [&](const auto& entry) { return time_us - entry.second > kRemembered; });
    }
    return true;
  }
  const auto seen = last_seen_us_.find(pid);
  return seen != last_seen_us_.end() && time_us - seen->second <= kRemembered;
}

const std::set<std::string>& GpuUsers::opened_nodes(int64_t time_us) {
  if (time_us < next_scan_us_) return opened_;
  const int64_t began_us = system_.clock->own_cpu_us();
  for (const auto& member : tree_->members()) {
    const auto folder = format("/proc/{}/fd", member->process->pid());
    for (const auto& descriptor : system_.root.list(folder)) {
      auto target = system_.root.link_target(format("{}/{}", folder, descriptor));
      if (target.starts_with("/dev/nvidia") || target.starts_with("/dev/dri/")) opened_.insert(std::move(target));
    }
  }
  // A young job is about to open them, if it ever will.
  const int64_t budgeted_us = (system_.clock->own_cpu_us() - began_us) * kWallTimePerScanTime;
  next_scan_us_ = time_us + std::min(time_us / 2, std::max(budgeted_us, 5 * kSecond));
  return opened_;
}

}  // namespace runmeter
