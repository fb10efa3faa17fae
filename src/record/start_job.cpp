#include "record/start_job.h"

#include <unistd.h>

#include <cerrno>

#include "base/format.h"
#include "base/units.h"
#include "os/spawn.h"
#include "record/ci_environment.h"
#include "record/job_recorder.h"

namespace runmeter {
namespace {

bool is_dedicated(const RecordOptions& options, const StartOptions& start) {
  if (const auto told = start.dedicated ? start.dedicated : load_settings().value_or(Settings{}).dedicated)
    return *told;
  // A pod sees the figures of a node that it shares.
  return !get_variable("KUBERNETES_SERVICE_HOST") &&
         (options.rented || get_variable("RUNNER_ENVIRONMENT") == "github-hosted");
}

Result<Subject> choose_subject(const Root& root, const RecordOptions& options, const StartOptions& start) {
  if (!start.pid) {
    return Subject{.target = is_dedicated(options, start) ? Target::runner : Target::job,
                   .job = find_job_scope(root, list_callers(root, getppid()), find_ci_marks(own_variables()))};
  }
  if (list_ancestors(root, *start.pid).empty()) return fail(format("there is no process {}", *start.pid));
  return Subject{.target = start.dedicated == true ? Target::runner : Target::job,
                 .job = {.root = start.pid, .owner = start.pid}};
}

/// Outside CI, scripts that run side by side each find their own by their process.
std::vector<std::string> choose_sockets(const StartOptions& start) {
  if (start.pid) return {socket_of_process(*start.pid)};
  if (!find_ci_marks(own_variables()).settings.empty()) return {socket_of_job()};
  const auto callers = list_callers(Root(), getppid());
  return {socket_of_process(callers.empty() ? getppid() : callers.front().pid), socket_of_job()};
}

[[noreturn]] void become_recorder(const Launch& launch, std::vector<ControlSocket> sockets,
                                  std::optional<LineReader> runner_log) {
  std::vector<int> kept;
  kept.reserve(sockets.size() + 1);
  for (const auto& socket : sockets) kept.push_back(socket.descriptor());
  if (runner_log) kept.push_back(runner_log->descriptor());
  // A runner signals a step's process group, and waits for whoever holds its output.
  setsid();
  close(STDERR_FILENO);
  release_inherited_descriptors(kept);
  raise_descriptor_limit();
  launch.inbox->open();
  try {
    record_job(launch, std::move(sockets), std::move(runner_log));
  } catch (const std::exception&) {
    launch.inbox->remove();
    _exit(1);
  }
  _exit(0);
}

}  // namespace

Result<RecordedJob> start_job(RecordOptions options, const StartOptions& start) {
  const auto names = choose_sockets(start);
  if (!options.record) {
    static_cast<void>(call_recorder({job_call::kDiscard}, kSecond, names.front()));
    return RecordedJob{};
  }
  // A socket must not take the number of a stream that we were started without.
  fill_standard_descriptors();
  std::vector<ControlSocket> sockets;
  for (const auto& name : names) {
    auto socket = ControlSocket::open(name);
    if (socket) sockets.push_back(std::move(*socket));
    if (!sockets.empty()) continue;
    if (socket.error().code != EADDRINUSE) return fail(socket.error());
    return join_job(name).map([](RecordedJob job) {
      job.notices = {format("this job is being recorded already, as run {}", job.id.substr(0, 8))};
      return job;
    });
  }

  const System system;
  const auto subject = choose_subject(system.root, options, start);
  if (!subject) return fail(subject.error());
  if (options.output) options.output = resolve_path(*options.output);
  options.quiet = true;
  auto launch = Launch::now(*system.clock, std::move(options));
  launch.own_cpu_us = 0;
  launch.subject = *subject;
  launch.ci = find_ci_job(system.root);
  // GitHub's runner empties this folder after the job, and shows it to the job's containers.
  launch.inbox = std::make_shared<Inbox>("runmeter-" + launch.id, get_variable("RUNNER_TEMP"));
  auto runner_log = start.pid ? std::nullopt : open_runner_log(system.root);
  const pid_t pid = fork();
  if (pid == 0) become_recorder(launch, std::move(sockets), std::move(runner_log));
  if (pid < 0) {
    const auto error = fail_with_code(errno, "fork");
    launch.inbox->remove();
    return error;
  }
  sockets.clear();
  auto job = join_job(names.front());
  if (const auto& scope = subject->job; job && subject->target == Target::job && !scope.root && scope.marks.empty())
    job->remark = "; it counts what its caller starts, and with --pid the caller too";
  if (job || job.error().code != ETIMEDOUT) return job;
  return RecordedJob{launch.id, settings_for_job(launch), {"the recorder is slow to start; the job goes on meanwhile"}};
}

}  // namespace runmeter
