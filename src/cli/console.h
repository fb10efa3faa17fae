#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "os/clock.h"
#include "record/options.h"
#include "render/screen.h"

namespace runmeter {

inline constexpr int kFailure = 1;
inline constexpr int kBadUsage = 2;

ScreenStyle style_for(int descriptor);

/// To standard output. Returns the exit status.
int print(std::string_view text);
/// One line on standard error.
void notify(std::string_view message);
/// Returns `status`.
int complain(const Error& error, int status = kFailure);
/// That a command cannot be run. Returns the status that a shell would.
int complain_of_command(const Error& error);
/// The summary, unless `quiet`, and the notices, on standard error.
void present(const Outcome& outcome, bool quiet);

/// Says how a long task is going, every few seconds.
class Progress {
 public:
  void tell(const std::function<std::string()>& news);

 private:
  int64_t told_us_ = system_clock().monotonic_us();
};

}  // namespace runmeter
