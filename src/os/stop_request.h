#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>

#include "os/file.h"

namespace runmeter {

/// Catches SIGINT, SIGTERM and SIGHUP from its creation on, and the end of a process if given one.
class StopRequest {
 public:
  enum class Wakes : uint8_t { never, on_inbox };

  explicit StopRequest(std::optional<pid_t> process, Wakes wakes = Wakes::never);

  /// Whether one came. It also returns early when one of `descriptors` can be read.
  [[nodiscard]] bool wait(int64_t timeout_us, std::span<const int> descriptors = {}) const;

 private:
  File signals_;
  File process_;
};

}  // namespace runmeter
