#include "timing.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "benchmarks.h"
#include "os/clock.h"
#include "os/spawn.h"

namespace runmeter {

double time_once(Words command) {
  const auto arguments = to_argv(command);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  const int64_t began_us = system_clock().monotonic_us();
  pid_t pid = 0;
  int status = -1;
  if (posix_spawn(&pid, arguments[0], &actions, nullptr, arguments.data(), environ) == 0) waitpid(pid, &status, 0);
  const int64_t took_us = system_clock().monotonic_us() - began_us;
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0) throw std::runtime_error("failed: " + join(command, " "));
  return to_seconds(took_us);
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void compare_wrapping(const char* label, const Words& flags) {
  std::vector<double> ours;
  std::vector<double> theirs;
  for (int round = 0; round < 500; ++round) {
    ours.push_back(time_once(Words{kRunmeter, "run"} + flags + Words{"--", "/bin/true"}));
    theirs.push_back(time_once({"/usr/bin/time", "/bin/true"}));
  }
  print_line(format("| {} | {:.2f} ms | {:.2f} ms | {:.2f}x |", label, median(ours) * 1000, median(theirs) * 1000,
                    median(ours) / median(theirs)));
}

void time_reading(const std::string& label, const Words& arguments) {
  const auto command = Words{kRunmeter} + arguments;
  std::vector<double> times(5);
  std::ranges::generate(times, [&] { return time_once(command); });
  const auto timed = run_to_end(Words{"/usr/bin/time", "--format", "%M"} + command);
  const auto resident_kib = parse_count(split(timed.err, '\n').back()).value_or(0);
  print_line(format("| {} | {} | {} |", label, format_seconds(median(times)),
                    format_bytes(static_cast<double>(resident_kib * kKiB))));
}

}  // namespace runmeter
