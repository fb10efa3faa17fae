#include "support/child.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "base/scan.h"
#include "base/units.h"
#include "os/clock.h"
#include "os/spawn.h"

namespace runmeter {
namespace {

struct Pipe {
  File read;
  File write;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error("cannot make a pipe");
  return {.read = File(ends[0], "pipe"), .write = File(ends[1], "pipe")};
}

[[noreturn]] void become(Words command, const ChildOptions& options) {
  closefrom(STDERR_FILENO + 1);
  // A test run that was started in the background inherits some signals ignored.
  for (int signal = 1; signal < SIGRTMIN; ++signal) std::signal(signal, SIG_DFL);
  Words inherited;
  for (char* const* setting = environ; *setting != nullptr; ++setting)
    inherited.emplace_back(*setting, std::strcspn(*setting, "="));
  for (const auto& name : inherited) {
    const bool of_cluster =
        name.starts_with("SLURM_") || name.ends_with("_VISIBLE_DEVICES") || name.ends_with("WORLD_SIZE");
    const bool of_ci = among("GITHUB_ACTIONS GITLAB_CI BUILDKITE JENKINS_URL JENKINS_HOME CCACHE_STATSLOG", name) ||
                       name.starts_with("RUNNER_") || name.starts_with("ACTIONS_") || name == "KUBERNETES_SERVICE_HOST";
    if (of_cluster || of_ci || name.starts_with("RUNMETER_") || name == "COLUMNS" || name == "NO_COLOR")
      unsetenv(name.c_str());
  }
  // No test learns the cloud that it runs in, or reaches a real feed or metadata service.
  auto settings = Words{"TERM=xterm", "XDG_CONFIG_HOME=/nonexistent", "RUNMETER_VENDOR=tests",
                        "RUNMETER_METADATA_URL=nowhere://", "RUNMETER_PRICES_MIRROR=nowhere://"} +
                  options.environment;
  for (auto& setting : settings) putenv(setting.data());
  if (!options.directory.empty() && chdir(options.directory.c_str()) != 0) _exit(99);
  if (options.prepare) options.prepare();
  const auto arguments = to_argv(command);
  execvp(arguments[0], arguments.data());
  _exit(98);
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Child::Child(const Words& command, const ChildOptions& options) {
  if (options.terminal) {
    const winsize size{.ws_row = 40, .ws_col = 80};
    int master = -1;
    pid_ = forkpty(&master, nullptr, nullptr, &size);
    if (pid_ == 0) become(command, options);
    in_ = File(master, "terminal");
    out_ = File(dup(master), "terminal");
  } else {
    auto in = make_pipe();
    auto out = make_pipe();
    auto err = make_pipe();
    pid_ = fork();
    if (pid_ == 0) {
      setsid();
      dup2(in.read.descriptor(), STDIN_FILENO);
      dup2(out.write.descriptor(), STDOUT_FILENO);
      dup2(err.write.descriptor(), STDERR_FILENO);
      become(command, options);
    }
    in_ = std::move(in.write);
    out_ = std::move(out.read);
    err_ = std::move(err.read);
  }
  if (pid_ < 0) throw std::runtime_error("cannot start " + command.front());
}

Child::~Child() {
  kill(-pid_, SIGKILL);
  if (reaped_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Child::type(std::string_view text) const {
  if (!in_.write(text)) throw std::runtime_error("cannot write to the child");
}

bool Child::pump(int timeout_ms) {
  std::array<pollfd, 2> wanted = {{{out_.descriptor(), POLLIN}, {err_.descriptor(), POLLIN}}};
  if (poll(wanted.data(), wanted.size(), timeout_ms) <= 0) return false;
  auto& file = wanted[0].revents != 0 ? out_ : err_;
  std::string chunk;
  if (!file.read_next(chunk, 64 * kKiB) || chunk.empty()) {
    file = File();
  } else {
    (&file == &out_ ? result_.out : result_.err) += chunk;
  }
  return true;
}

bool Child::await(std::string_view text) {
  while (result_.out.find(text, searched_) == std::string::npos) {
    if (!out_ || !pump(30'000)) return false;
  }
  searched_ = result_.out.find(text, searched_) + text.size();
  return true;
}

Finished Child::finish() {
  int status = 0;
  rusage usage{};
  while (wait4(pid_, &status, out_ || err_ ? WNOHANG : 0, &usage) == 0) pump(10);
  reaped_ = true;
  while (pump(0)) continue;
  if (WIFEXITED(status)) result_.code = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) result_.signal = WTERMSIG(status);
  for (const auto time : {usage.ru_utime, usage.ru_stime}) {
    result_.cpu_seconds += to_seconds((time.tv_sec * kSecond) + time.tv_usec);
  }
  result_.peak_bytes = usage.ru_maxrss * kKiB;
  return result_;
}

Finished run_to_end(const Words& command, const ChildOptions& options) { return Child(command, options).finish(); }

bool eventually(const std::function<bool()>& condition) {
  const int64_t deadline_us = system_clock().monotonic_us() + (20 * kSecond);
  while (!condition()) {
    if (system_clock().monotonic_us() > deadline_us) return false;
    usleep(10 * kMillisecond);
  }
  return true;
}

}  // namespace runmeter
