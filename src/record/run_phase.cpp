#include "record/run_phase.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "base/scan.h"
#include "os/clock.h"
#include "os/environment.h"
#include "os/inbox.h"
#include "os/spawn.h"
#include "os/supervisor.h"

namespace runmeter {

void tell_recorder(JobMessage message) {
  if (!message.unix_us) message.unix_us = system_clock().unix_us();
  const auto outer = get_variable(kPhaseVariable).value_or(std::string(JobMessage::kNoParent));
  std::string_view words = outer;
  if (message.parent_id.empty()) message.parent_id = take_word(words);
  if (const auto path = get_variable(kEventsVariable)) append_to_inbox(*path, to_line(message));
}

Error run_phase(const std::string& name, std::vector<std::string> command) {
  if (!get_variable(kEventsVariable)) {
    const auto arguments = to_argv(command);
    execvp(arguments[0], arguments.data());
    return fail_with_code(errno, command[0]).value();
  }
  const auto signals = block_all_signals();
  const JobMessage message{.name = name, .id = random_id()};
  tell_recorder(message);
  const auto finish = [&](int code) {
    tell_recorder({.verb = JobMessage::Verb::end, .id = message.id, .exit_code = code});
  };
  const auto pid = spawn(command, signals, {std::string(kPhaseVariable) + "=" + message.id}, Orphaned::dies);
  if (!pid) {
    finish(exit_status_of(pid.error()));
    return pid.error();
  }
  close(STDERR_FILENO);
  release_inherited_descriptors();
  const int status = Supervisor(*pid, [](pid_t child) {
                       int ending = 0;
                       waitpid(child, &ending, 0);
                       return ending;
                     }).wait_for_exit();
  finish(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
  exit_like(status);
}

}  // namespace runmeter
