#include "record/run_phase.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/format.h"
#include "base/scan.h"
#include "os/clock.h"
#include "os/environment.h"
#include "os/inbox.h"
#include "os/supervisor.h"
#include "record/job_line.h"

namespace runmeter {
namespace {

JobMessage here_and_now(JobMessage message) {
  if (!message.unix_us) message.unix_us = system_clock().unix_us();
  const auto outer = get_variable(kPhaseVariable).value_or(std::string(JobMessage::kNoParent));
  std::string_view words = outer;
  if (message.parent_id.empty()) message.parent_id = take_word(words);
  return message;
}

}  // namespace

std::optional<std::string> find_events_file() {
  if (auto path = get_variable(kEventsVariable); path && status_of(*path)) return path;
  for (const auto& setting : describe_job().value_or(RecordedJob{}).settings) {
    if (std::string_view value = setting; take_until(value, '=') == kEventsVariable) return std::string(value);
  }
  return std::nullopt;
}

void tell_recorder(JobMessage message) {
  if (const auto path = find_events_file()) append_to_inbox(*path, to_line(here_and_now(std::move(message))));
}

PhaseCommand::PhaseCommand(std::string events_file, const std::string& name)
    : events_file_(std::move(events_file)), id_(random_id()), signals_(block_all_signals()) {
  tell(std::array{here_and_now({.name = name, .id = id_})});
}

void PhaseCommand::tell(std::span<const JobMessage> messages) const {
  if (!messages.empty()) append_to_inbox(events_file_, to_lines(messages));
}

void PhaseCommand::end(int exit_code) const {
  tell(std::array{here_and_now({.verb = JobMessage::Verb::end, .id = id_, .exit_code = exit_code})});
}

Result<pid_t> PhaseCommand::start(const std::vector<std::string>& command, std::vector<std::string> settings,
                                  int error_stream) const {
  settings.push_back(format("{}={}", kPhaseVariable, id_));
  settings.push_back(format("{}={}", kEventsVariable, events_file_));
  auto pid = spawn(command, signals_, std::move(settings), {.dies_with_us = true, .error_stream = error_stream});
  if (!pid) end(exit_status_of(pid.error()));
  return pid;
}

int PhaseCommand::wait_for(pid_t command) {
  const auto reap = [](pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return status;
  };
  return Supervisor(command, reap).wait_for_exit();
}

void PhaseCommand::exit_like(int wait_status) const {
  end(WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status));
  runmeter::exit_like(wait_status);
}

Error run_phase(const std::string& name, std::vector<std::string> command) {
  const auto events = find_events_file();
  if (!events) return become(std::move(command));
  const PhaseCommand phase(*events, name);
  const auto pid = phase.start(command);
  if (!pid) return pid.error();
  close(STDERR_FILENO);
  release_inherited_descriptors();
  phase.exit_like(PhaseCommand::wait_for(*pid));
}

}  // namespace runmeter
