#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "os/file.h"

namespace runmeter {

/// Catches SIGINT, SIGTERM and SIGHUP from its creation on, and the end of a process if given one.
class StopRequest {
 public:
  explicit StopRequest(std::optional<pid_t> process);

  /// Whether one came within the time.
  [[nodiscard]] bool wait(int64_t timeout_us) const;

 private:
  File signals_;
  File process_;
};

}  // namespace runmeter
