#include "cli/console.h"

#include <unistd.h>

#include "base/escape.h"
#include "base/format.h"
#include "base/units.h"
#include "os/environment.h"
#include "os/file.h"
#include "os/spawn.h"
#include "render/terminal.h"

namespace runmeter {
namespace {

void print_to_stderr(std::string_view text) { static_cast<void>(write_all(STDERR_FILENO, text, "standard error")); }

}  // namespace

ScreenStyle style_for(int descriptor) {
  const auto terminal = inspect_terminal(descriptor);
  return {.width = terminal.columns.value_or(ScreenStyle{}.width), .color = terminal.color};
}

int print(std::string_view text) {
  const auto written = write_all(STDOUT_FILENO, text, "standard output");
  return written ? 0 : complain(written.error());
}

void notify(std::string_view message) { print_to_stderr(format("runmeter: {}\n", printable(message))); }

int complain(const Error& error, int status) {
  notify(error.message);
  return status;
}

int complain_of_command(const Error& error) { return complain({"cannot run " + error.message}, exit_status_of(error)); }

void present(const Outcome& outcome, bool quiet) {
  if (outcome.report && !quiet) {
    print_to_stderr("\n" + render_terminal(*outcome.report, Detail::compact, style_for(STDERR_FILENO)));
  }
  for (const auto& notice : outcome.notices) notify(notice);
}

void Progress::tell(const std::function<std::string()>& news) {
  const int64_t now_us = system_clock().monotonic_us();
  if (now_us - told_us_ < 2 * kSecond) return;
  told_us_ = now_us;
  notify(news());
}

}  // namespace runmeter
