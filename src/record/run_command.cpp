#include "record/run_command.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "os/spawn.h"
#include "os/supervisor.h"
#include "record/recorder_thread.h"

namespace runmeter {
namespace {

/// Standard error may be a full pipe that nobody reads.
constexpr unsigned kPrintingSeconds = 2;

Ending to_ending(int wait_status, int64_t duration_us) {
  if (WIFSIGNALED(wait_status)) return {.duration_us = duration_us, .signal = WTERMSIG(wait_status)};
  return {.duration_us = duration_us, .exit_code = WEXITSTATUS(wait_status)};
}

}  // namespace

void run_command(const std::vector<std::string>& command, RecordOptions options,
                 const std::function<void(const Outcome&)>& present) {
  const System system;
  const auto signals = block_all_signals();
  adopt_orphans();
  const auto reaper =
      std::make_shared<Reaper>(system, has_children() ? list_own_children(system.root) : std::vector<pid_t>{});

  // The command starts before anything is read or written, and with our limits and descriptors still untouched.
  auto launch = Launch::now(*system.clock, std::move(options));
  const int64_t started_us = launch.monotonic_us;
  const auto pid = spawn(command, signals, kRunIdVariable, launch.id);
  if (!pid) {
    present({.notices = {"cannot run " + pid.error().message}});
    _exit(pid.error().code == ENOENT ? 127 : 126);
  }
  release_inherited_descriptors();
  raise_descriptor_limit();
  use_small_thread_stacks();

  launch.command = command;
  launch.subject = {.target = Target::command, .pid = *pid, .reaper = reaper.get()};
  RecorderThread recorder(std::move(launch), reaper);
  std::optional<Supervisor> supervisor(std::in_place, *pid, [&](pid_t child) { return reaper->reap(child); });
  const int status = supervisor->wait_for_exit();
  const auto ending = to_ending(status, system.clock->monotonic_us() - started_us);
  supervisor.reset();
  try {
    const auto outcome = recorder.finish(ending);
    exit_like_within(status, kPrintingSeconds);
    present(outcome);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the command's status matters more
  }
  exit_like(status);
}

}  // namespace runmeter
