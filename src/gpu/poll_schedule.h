#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/gpu.h"

namespace runmeter {

/// When a helper polls: just ahead of the recorder's samples, so that they hold fresh figures.
struct PollSchedule {
  int64_t run_started_us = 0;  // on the monotonic clock
  int64_t period_us = 0;

  static PollSchedule for_run(int64_t run_started_us, int64_t sample_interval_us);
  [[nodiscard]] int64_t next_after(int64_t now_us) const;

  /// As a helper's first two arguments.
  [[nodiscard]] std::vector<std::string> to_words() const;
  static Result<PollSchedule> from_words(std::span<const std::string> words);
};

void sleep_until(int64_t monotonic_us);

/// To the recorder, from any thread. Ends the process if the recorder has gone.
void send_poll(const GpuPoll& poll);

}  // namespace runmeter
