#include "os/helper_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "os/root.h"
#include "os/spawn.h"

namespace runmeter {

Result<std::unique_ptr<HelperProcess>> HelperProcess::start(std::vector<std::string> command) {
  std::array<int, 2> in{-1, -1};
  std::array<int, 2> out{-1, -1};
  const bool piped = pipe2(in.data(), O_CLOEXEC) == 0 && pipe2(out.data(), O_CLOEXEC) == 0;
  const std::array theirs = {File(in[0], "pipe"), File(out[1], "pipe")};
  File lifeline(in[1], "pipe");
  File output(out[0], "pipe");
  if (!piped) return fail_with_code(errno, "pipe");
  fcntl(out[0], F_SETFL, O_NONBLOCK);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const auto arguments = to_argv(command);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return fail_with_code(error, command[0]);
  return std::make_unique<HelperProcess>(pid, std::move(output), std::move(lifeline));
}

HelperProcess::HelperProcess(pid_t pid, File output, File lifeline)
    : pid_(pid), output_(std::move(output)), lifeline_(std::move(lifeline)) {}

bool HelperProcess::read_into(std::string& bytes, int timeout_ms) {
  if (timeout_ms > 0) {
    pollfd wanted{.fd = output_.descriptor(), .events = POLLIN};
    poll(&wanted, 1, timeout_ms);
  }
  std::array<char, 16384> chunk;
  ssize_t count = 0;
  do {
    count = read(output_.descriptor(), chunk.data(), chunk.size());
    if (count > 0) bytes.append(chunk.data(), count);
  } while (count == std::ssize(chunk));
  return count != 0;
}

void end_with_lifeline() {
  // The only event on standard input is its other end closing, and the signal for that is made SIGKILL.
  fcntl(STDIN_FILENO, F_SETOWN, getpid());
  fcntl(STDIN_FILENO, F_SETSIG, SIGKILL);
  fcntl(STDIN_FILENO, F_SETFL, O_ASYNC);
  pollfd lifeline{.fd = STDIN_FILENO, .events = POLLIN};
  if (poll(&lifeline, 1, 0) != 0) _exit(0);
}

std::string sibling_program(const std::string& name) {
  auto path = Root().link_target("/proc/self/exe");
  path = path.substr(0, path.rfind('/') + 1) + name;
  return path != name && status_of(path) ? path : name;
}

Result<int> run_daemon(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), sibling_program("runmeterd"));
  const auto argv = to_argv(arguments);
  pid_t pid = 0;
  if (const int code = posix_spawnp(&pid, argv[0], nullptr, nullptr, argv.data(), environ); code != 0)
    return fail_with_code(code, "this needs runmeterd beside runmeter, which cannot be run");
  int status = 0;
  if (waitpid(pid, &status, 0) != pid) return fail_with_code(errno, "runmeterd");
  if (WIFSIGNALED(status)) return fail("runmeterd was ended by a signal");
  return WEXITSTATUS(status);
}

}  // namespace runmeter
