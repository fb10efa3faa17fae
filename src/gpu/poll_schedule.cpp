#include "gpu/poll_schedule.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>

#include "base/scan.h"
#include "base/units.h"
#include "format/gpu_wire.h"
#include "os/file.h"

namespace runmeter {
namespace {

/// Drivers refresh their figures no faster than this.
constexpr int64_t kQuickest = 250 * kMillisecond;
constexpr int64_t kWarmUp = 3 * kSecond;
constexpr int64_t kLead = 100 * kMillisecond;

}  // namespace

PollSchedule PollSchedule::for_run(int64_t run_started_us, int64_t sample_interval_us) {
  return {.run_started_us = run_started_us, .period_us = std::clamp(sample_interval_us, kQuickest, kSecond)};
}

int64_t PollSchedule::next_after(int64_t now_us) const {
  const int64_t ahead_us = now_us - run_started_us + kLead;
  const int64_t step_us = ahead_us < kWarmUp ? kQuickest : period_us;
  return run_started_us - kLead + (((ahead_us / step_us) + 1) * step_us);
}

std::vector<std::string> PollSchedule::to_words() const {
  return {std::to_string(run_started_us), std::to_string(period_us)};
}

Result<PollSchedule> PollSchedule::from_words(std::span<const std::string> words) {
  const auto started = words.size() < 2 ? std::nullopt : parse_count(words[0]);
  const auto period = words.size() < 2 ? std::nullopt : parse_count(words[1]);
  if (!started || !period) return fail("runmeter starts this helper itself; see runmeter doctor");
  return for_run(*started, *period);
}

void sleep_until(int64_t monotonic_us) {
  std::this_thread::sleep_until(std::chrono::steady_clock::time_point(std::chrono::microseconds(monotonic_us)));
}

void send_poll(const GpuPoll& poll) {
  static std::mutex mutex;
  const auto bytes = encode_poll(poll);
  const std::scoped_lock lock(mutex);
  if (!write_all(STDOUT_FILENO, bytes, "the recorder")) _exit(0);
}

}  // namespace runmeter
