#pragma once

#include <sys/types.h>

#include <memory>

#include "os/file.h"

namespace runmeter {

/// An idle process in our process group. A signal sent to the group reaches the command by itself and one sent to us
/// alone must be passed on, yet the two look the same to us. Only the first kind also reaches the witness.
///
/// It ends with no SIGCHLD, so an ordinary wait does not see it.
class SignalWitness {
 public:
  /// Null if no process can be started. All signals must be blocked.
  static std::unique_ptr<SignalWitness> start(pid_t command);

  SignalWitness(pid_t pid, File socket) : pid_(pid), socket_(std::move(socket)) {}
  SignalWitness(const SignalWitness&) = delete;
  SignalWitness& operator=(const SignalWitness&) = delete;
  ~SignalWitness();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] bool also_received(int signal) const;
  /// Has the witness send us SIGCONT whenever the command is not stopped, until told otherwise. False if it is gone.
  [[nodiscard]] bool set_waking(bool waking) const;

 private:
  pid_t pid_;
  File socket_;
};

}  // namespace runmeter
