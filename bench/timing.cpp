#include "timing.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "analysis/median.h"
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

void compare_wrapping(const char* label, const Words& flags, const Words& command, int rounds) {
  std::vector<double> our_times;
  std::vector<double> their_times;
  for (int round = 0; round < rounds; ++round) {
    our_times.push_back(time_once(Words{kRunmeter, "run"} + flags + Words{"--"} + command));
    their_times.push_back(time_once(Words{"/usr/bin/time"} + command));
  }
  const double ours = median(our_times).value_or(0);
  const double theirs = median(their_times).value_or(0);
  print_line(format("| {} | {:.2f} ms | {:.2f} ms | {:.2f}x |", label, ours * 1000, theirs * 1000, ours / theirs));
}

Measured measure(const Words& arguments, int rounds) {
  const auto command = Words{kRunmeter} + arguments;
  std::vector<double> times(rounds);
  std::ranges::generate(times, [&] { return time_once(command); });
  const auto timed = run_to_end(Words{"/usr/bin/time", "--format", "%M"} + command);
  return {median(times).value_or(0),
          static_cast<double>(parse_count(split(timed.err, '\n').back()).value_or(0) * kKiB)};
}

void time_reading(const std::string& label, const Words& arguments) {
  const auto [seconds, bytes] = measure(arguments, 5);
  print_line(format("| {} | {} | {} |", label, format_seconds(seconds), format_bytes(bytes)));
}

}  // namespace runmeter
