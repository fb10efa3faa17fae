#include "os/stop_request.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <vector>

#include "base/units.h"

namespace runmeter {

StopRequest::StopRequest(std::optional<pid_t> process, Wakes wakes) {
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGINT);
  sigaddset(&stops, SIGTERM);
  if (wakes == Wakes::on_inbox) sigaddset(&stops, SIGIO);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&stops, SIGHUP);  // as under nohup
  sigprocmask(SIG_BLOCK, &stops, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);
  signals_ = File(signalfd(-1, &stops, SFD_CLOEXEC | SFD_NONBLOCK), "signals");
  // Kernels before 5.3 lack this call. There the caller notices the end at its next look.
  if (process) process_ = File(static_cast<int>(syscall(SYS_pidfd_open, *process, 0)), "process");
}

bool StopRequest::wait(int64_t timeout_us, std::span<const int> descriptors) const {
  timeout_us = std::max<int64_t>(timeout_us, 0);
  const timespec timeout{.tv_sec = timeout_us / kSecond, .tv_nsec = timeout_us % kSecond * 1000};
  std::vector<pollfd> wanted = {{.fd = process_.descriptor(), .events = POLLIN},
                                {.fd = signals_.descriptor(), .events = POLLIN}};
  for (const int descriptor : descriptors) wanted.push_back({.fd = descriptor, .events = POLLIN});
  if (ppoll(wanted.data(), wanted.size(), &timeout, nullptr) <= 0) return false;
  signalfd_siginfo signal{};
  const bool signalled = read(signals_.descriptor(), &signal, sizeof signal) > 0 && signal.ssi_signo != SIGIO;
  return signalled || wanted.front().revents != 0;
}

}  // namespace runmeter
