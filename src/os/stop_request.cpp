#include "os/stop_request.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/units.h"

namespace runmeter {

StopRequest::StopRequest(std::optional<pid_t> process) {
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGINT);
  sigaddset(&stops, SIGTERM);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&stops, SIGHUP);  // as under nohup
  sigprocmask(SIG_BLOCK, &stops, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);
  signals_ = File(signalfd(-1, &stops, SFD_CLOEXEC), "signals");
  // Kernels before 5.3 lack this call. There the caller notices the end at its next look.
  if (process) process_ = File(static_cast<int>(syscall(SYS_pidfd_open, *process, 0)), "process");
}

bool StopRequest::wait(int64_t timeout_us) const {
  timeout_us = std::max<int64_t>(timeout_us, 0);
  const timespec timeout{.tv_sec = timeout_us / kSecond, .tv_nsec = timeout_us % kSecond * 1000};
  std::array<pollfd, 2> wanted = {
      {{.fd = signals_.descriptor(), .events = POLLIN}, {.fd = process_.descriptor(), .events = POLLIN}}};
  return ppoll(wanted.data(), wanted.size(), &timeout, nullptr) > 0;
}

}  // namespace runmeter
