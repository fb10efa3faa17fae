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

/// A command that ends sooner than this is spared the cost of a witness.
constexpr timespec kWitnessDelay{.tv_sec = 0, .tv_nsec = 2'000'000};

bool among(int signal, std::initializer_list<int> signals) { return std::ranges::count(signals, signal) > 0; }

bool is_pending(int signal) {
  sigset_t pending;
  return sigpending(&pending) == 0 && sigismember(&pending, signal) == 1;
}

}  // namespace

int Supervisor::wait_for_exit() {
  while (true) {
    const auto signal = next_signal();
    if (signal.si_signo != SIGCHLD) {
      if (should_pass_on(signal)) kill(command_, signal.si_signo);
    } else if (const auto status = collect_children()) {
      return *status;
    }
  }
}

siginfo_t Supervisor::next_signal() {
  sigset_t all;
  sigfillset(&all);
  siginfo_t signal{};
  while (sigtimedwait(&all, &signal, witness_tried_ ? nullptr : &kWitnessDelay) < 0) {
    if (errno != EAGAIN) continue;
    witness_ = SignalWitness::start(command_);
    witness_tried_ = true;
  }
  return signal;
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
  if (!witness_tried_) witness_ = SignalWitness::start(command_);
  witness_tried_ = true;
  // Whoever stopped the command may continue it alone, and then only the witness can wake us.
  if (!witness_ || !witness_->set_waking(true)) return;
  suffer_signal(signal);
  static_cast<void>(witness_->set_waking(false));
}

bool Supervisor::should_pass_on(const siginfo_t& signal) const {
  const int number = signal.si_signo;
  const bool from_kernel = signal.si_code == SI_KERNEL;
  const pid_t sender = signal.si_code <= 0 ? signal.si_pid : -1;
  if (sender == getpid() || (witness_ && sender == witness_->pid()) || (from_kernel && number == SIGXCPU)) return false;

  const bool sent_to_group =
      witness_ ? witness_->also_received(number) : from_kernel && among(number, {SIGINT, SIGQUIT, SIGTSTP, SIGWINCH});
  if (sent_to_group && getpgid(command_) == getpgrp()) return false;
  // SIGCONT erases a pending stop, the witness's too.
  if (among(number, {SIGTSTP, SIGTTIN, SIGTTOU}) && is_pending(SIGCONT)) return false;
  // A command tells its parent that it is ready with SIGUSR1, say. Sent back, that would kill it.
  return sender != command_ || among(number, {SIGHUP, SIGINT, SIGQUIT, SIGTERM});
}

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

bool has_children() {
  siginfo_t child{};
  return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

}  // namespace runmeter
