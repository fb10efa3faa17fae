#include "collect/reaper.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>

#include "base/format.h"
#include "base/units.h"
#include "collect/pid_watch.h"

namespace runmeter {
namespace {

/// Only a sampler that hangs lets this many pile up. Further children then keep their totals but lose their names.
constexpr size_t kMostWaiting = 4096;

int64_t to_microseconds(timeval time) { return (time.tv_sec * kSecond) + time.tv_usec; }

Totals to_totals(const rusage& usage) {
  return {.cpu_us = to_microseconds(usage.ru_utime) + to_microseconds(usage.ru_stime),
          .system_us = to_microseconds(usage.ru_stime),
          .minor_faults = usage.ru_minflt,
          .major_faults = usage.ru_majflt,
          .read_bytes = usage.ru_inblock * 512,
          .write_bytes = usage.ru_oublock * 512};
}

}  // namespace

int Reaper::reap(pid_t pid) {
  Reaped child{.pid = pid, .own_cpu_us = system_.clock->process_cpu_us(pid)};
  if (proc_shows_our_processes(system_.root)) {
    child.stat = parse_process_stat(system_.root.poll(format("/proc/{}/stat", pid)).read().value_or(""));
  }
  const std::scoped_lock lock(mutex_);
  int status = 0;
  rusage usage{};
  wait4(pid, &status, 0, &usage);
  child.totals = to_totals(usage);
  child.high_water_bytes = usage.ru_maxrss * kKiB;
  if (std::erase(strangers_, pid) == 0) add(std::move(child));
  return status;
}

void Reaper::add(Reaped child) {
  const std::scoped_lock lock(mutex_);
  if (reaped_.size() < kMostWaiting) {
    reaped_.push_back(std::move(child));
    return;
  }
  reaped_.back().totals += child.totals;
  reaped_.back().high_water_bytes = std::max(reaped_.back().high_water_bytes, child.high_water_bytes);
}

void Reaper::add_stranger(const std::function<pid_t()>& start) {
  const std::scoped_lock lock(mutex_);
  strangers_.push_back(start());
}

std::vector<Reaped> Reaper::take() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(reaped_, {});
}

bool Reaper::is_stranger(pid_t pid) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count(strangers_, pid) > 0;
}

}  // namespace runmeter
