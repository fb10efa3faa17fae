#include "os/spawn.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string_view>

#include "base/scan.h"
#include "base/units.h"
#include "os/file.h"

namespace runmeter {
namespace {

/// posix_spawn would do, but glibc's leaves two signals ignored in the child and cannot run a script without "#!".
[[gnu::noinline]] Result<pid_t> fork_and_exec(char* const* arguments, char* const* environment,
                                              const InheritedSignals& signals, SpawnOptions options) {
  volatile int exec_error = 0;
  // NOLINTBEGIN(*vfork,*Vfork,bugprone-unsafe-functions): only system calls follow.
  const pid_t pid = vfork();
  if (pid == 0) {
    if (signals.ignoring_children) std::signal(SIGCHLD, SIG_IGN);
    if (options.dies_with_us) prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (options.error_stream != STDERR_FILENO) dup2(options.error_stream, STDERR_FILENO);
    sigprocmask(SIG_SETMASK, &signals.mask, nullptr);
    execvpe(*arguments, arguments, environment);
    exec_error = errno;
    _exit(127);
  }
  // NOLINTEND(*vfork,*Vfork,bugprone-unsafe-functions)
  if (pid < 0) return fail_with_code(errno, *arguments);
  if (exec_error == 0) return pid;
  waitpid(pid, nullptr, 0);
  return fail_with_code(exec_error, *arguments);
}

bool is_locked_by_us(int descriptor) {
  struct flock lock{.l_type = F_WRLCK};
  return fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK && lock.l_pid == getpid();
}

void set_blocked(int signal, int how) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(how, &only, nullptr);
}

}  // namespace

InheritedSignals block_all_signals() {
  InheritedSignals inherited;
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &inherited.mask);
  inherited.ignoring_children = std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;
  return inherited;
}

std::vector<char*> to_argv(std::vector<std::string>& words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (auto& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  return arguments;
}

Result<pid_t> spawn(const std::vector<std::string>& command, const InheritedSignals& signals,
                    std::vector<std::string> settings, SpawnOptions options) {
  auto words = command;
  const auto arguments = to_argv(words);

  std::vector<char*> environment;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const auto replaces = [&](std::string_view setting) {
      return std::string_view(*entry).starts_with(setting.substr(0, setting.find('=') + 1));
    };
    if (std::ranges::none_of(settings, replaces)) environment.push_back(*entry);
  }
  for (auto& setting : settings) environment.push_back(setting.data());
  environment.push_back(nullptr);
  return fork_and_exec(arguments.data(), environment.data(), signals, options);
}

Error become(std::vector<std::string> command) {
  const auto arguments = to_argv(command);
  execvp(arguments[0], arguments.data());
  return fail_with_code(errno, command[0]).value();
}

int exit_status_of(const Error& failure) { return failure.code == ENOENT ? 127 : 126; }

void release_inherited_descriptors(std::span<const int> kept) {
  if (const auto names = list_directory("/proc/self/fd")) {
    for (const auto& name : *names) {
      const auto descriptor = static_cast<int>(parse_count(name).value_or(0));
      if (descriptor > STDERR_FILENO && std::ranges::count(kept, descriptor) == 0 && !is_locked_by_us(descriptor))
        close(descriptor);
    }
  } else if (kept.empty()) {
    closefrom(STDERR_FILENO + 1);
  }
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  fill_standard_descriptors();
}

void fill_standard_descriptors() {
  int spare = open("/dev/null", O_RDWR);
  while (spare >= 0 && spare <= STDERR_FILENO) spare = dup(spare);
  close(spare);
}

void use_small_thread_stacks() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 512 * kKiB);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

void suffer_signal(int signal) {
  std::signal(signal, SIG_DFL);
  raise(signal);
  set_blocked(signal, SIG_UNBLOCK);
  set_blocked(signal, SIG_BLOCK);
}

void exit_like_within(int wait_status, unsigned seconds) {
  static volatile std::sig_atomic_t status = 0;
  status = wait_status;
  std::signal(SIGALRM, [](int) { exit_like(status); });
  set_blocked(SIGALRM, SIG_UNBLOCK);
  alarm(seconds);
}

void exit_like(int wait_status) {
  if (!WIFSIGNALED(wait_status)) _exit(WEXITSTATUS(wait_status));
  prctl(PR_SET_DUMPABLE, 0);  // Our core must not replace the command's.
  suffer_signal(WTERMSIG(wait_status));
  _exit(128 + WTERMSIG(wait_status));  // PID 1 cannot be ended by its own signal.
}

}  // namespace runmeter
