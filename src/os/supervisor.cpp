#include "os/supervisor.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <initializer_list>

#include "os/spawn.h"

namespace runmeter {
namespace {

/// Nothing tells us when the command changes its group, so while it starts up we look at doubling intervals.
constexpr long kLongestPauseMs = 2048;

bool among(int signal, std::initializer_list<int> signals) { return std::ranges::count(signals, signal) > 0; }

bool is_pending(int signal) {
  sigset_t pending;
  return sigpending(&pending) == 0 && sigismember(&pending, signal) == 1;
}

}  // namespace

int Supervisor::wait_for_exit() {
  while (true) {
    const auto signal = next_signal();
    if (signal.si_signo == SIGIO && signal.si_code == POLL_MSG && on_message_) {
      on_message_();
    } else if (signal.si_signo != SIGCHLD) {
      pass_on(signal);
    } else if (const auto status = collect_children()) {
      return *status;
    }
  }
}

siginfo_t Supervisor::next_signal() {
  sigset_t all;
  sigfillset(&all);
  siginfo_t signal{};
  while (true) {
    const timespec pause{.tv_sec = pause_ms_ / 1000, .tv_nsec = pause_ms_ % 1000 * 1'000'000};
    if (sigtimedwait(&all, &signal, pause_ms_ <= kLongestPauseMs ? &pause : nullptr) > 0) return signal;
    if (errno != EAGAIN) continue;
    if (!std::exchange(witness_tried_, true)) witness_ = SignalWitness::start(command_);
    pause_ms_ = group_.leads_on_terminal() && !group_.hand_over_terminal() ? 2 * pause_ms_ : kLongestPauseMs + 1;
  }
}

std::optional<int> Supervisor::collect_children() {
  std::optional<int> status;
  // WNOWAIT leaves each child in /proc for the reaper to read.
  for (siginfo_t dead{}; waitid(P_ALL, 0, &dead, WEXITED | WNOHANG | WNOWAIT) == 0 && dead.si_pid != 0; dead = {}) {
    const int reaped = reap_(dead.si_pid);
    if (dead.si_pid == command_) status = reaped;
  }
  siginfo_t stopped{};
  if (!status && waitid(P_PID, command_, &stopped, WSTOPPED | WNOHANG) == 0 && stopped.si_pid != 0) {
    stop_with_command(stopped.si_status);
  }
  return status;
}

void Supervisor::stop_with_command(int signal) {
  if (among(signal, {SIGTTIN, SIGTTOU}) && group_.hand_over_terminal()) return;
  if (!std::exchange(witness_tried_, true)) witness_ = SignalWitness::start(command_);
  // Whoever stopped the command may continue it alone, and then only the witness can wake us.
  if (!witness_ || !witness_->set_waking(true)) return;
  suffer_signal(signal);
  static_cast<void>(witness_->set_waking(false));
}

void Supervisor::pass_on(const siginfo_t& signal) {
  const int number = signal.si_signo;
  const bool from_kernel = signal.si_code == SI_KERNEL;
  const pid_t sender = signal.si_code <= 0 ? signal.si_pid : -1;
  if (sender == getpid() || (witness_ && sender == witness_->pid()) || (from_kernel && number == SIGXCPU)) return;

  const bool sent_to_group =
      witness_ ? witness_->also_received(number) : from_kernel && among(number, {SIGINT, SIGQUIT, SIGTSTP, SIGWINCH});
  // SIGCONT erases a pending stop, the witness's too.
  if (among(number, {SIGTSTP, SIGTTIN, SIGTTOU}) && is_pending(SIGCONT)) return;
  if (sent_to_group) {
    const bool continued = number == SIGCONT && group_.hand_over_terminal();
    if (!continued && group_.command_took_over()) kill(-command_, number);
    return;
  }
  // A command tells its parent that it is ready with SIGUSR1, say. Sent back, that would kill it.
  if (sender == command_ && !among(number, {SIGHUP, SIGINT, SIGQUIT, SIGTERM})) return;
  if (signal.si_code == SI_QUEUE) {
    sigqueue(command_, number, signal.si_value);
  } else {
    kill(command_, number);
  }
}

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

bool has_children() {
  siginfo_t child{};
  return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

}  // namespace runmeter
