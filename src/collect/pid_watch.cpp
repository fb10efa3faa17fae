#include "collect/pid_watch.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/scan.h"
#include "collect/process.h"

namespace runmeter {
namespace {

/// Beyond this many ids, listing /proc is cheaper than trying each.
constexpr pid_t kMostTried = 16384;

}  // namespace

PidWatch::PidWatch(const System& system, std::optional<pid_t> first_pid)
    : system_(system), load_(system.root.poll("/proc/loadavg")) {
  if (first_pid) last_pid_ = *first_pid - 1;
}

std::optional<pid_t> PidWatch::read_last_pid() {
  std::array<std::string_view, 5> words;
  split_words(load_.read().value_or(""), words);
  const auto pid = parse_count(words[4]).value_or(0);
  // Sandboxes such as gVisor say 0.
  return pid > 0 && pid < INT32_MAX ? std::optional(static_cast<pid_t>(pid)) : std::nullopt;
}

std::vector<pid_t> PidWatch::find_new() {
  const auto before = std::exchange(last_pid_, read_last_pid());
  quiet_ = before && before == last_pid_;
  if (!before || !last_pid_ || *last_pid_ < *before || *last_pid_ - *before > kMostTried) {
    unborn_.clear();
    return list_all_processes(system_.root);
  }
  const auto exists = [&](pid_t pid) { return system_.clock->process_cpu_us(pid).has_value(); };
  // An id is taken a moment before its process can be seen, so each absent one gets a second try.
  auto found = std::exchange(unborn_, {});
  std::erase_if(found, [&](pid_t pid) { return !exists(pid); });
  for (pid_t pid = *before + 1; pid <= *last_pid_; ++pid) (exists(pid) ? found : unborn_).push_back(pid);
  return found;
}

bool proc_shows_our_processes(const Root& root) { return parse_count(root.link_target("/proc/self")) == getpid(); }

std::vector<pid_t> list_all_processes(const Root& root) {
  std::vector<pid_t> pids;
  for (const auto& name : root.list("/proc")) {
    if (const auto pid = parse_count(name)) pids.push_back(static_cast<pid_t>(*pid));
  }
  std::ranges::sort(pids);
  return pids;
}

std::vector<pid_t> list_children(const Root& root, pid_t parent) {
  auto pids = list_all_processes(root);
  std::erase_if(pids, [&](pid_t pid) {
    const auto process = Process::open(root, pid);
    return !process || process->stat().parent != parent;
  });
  return pids;
}

}  // namespace runmeter
