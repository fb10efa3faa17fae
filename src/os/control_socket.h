#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/file.h"

namespace runmeter {

/// One question to a ControlSocket.
struct ControlCall {
  std::vector<std::string> words;
  File line;

  void answer(const std::vector<std::string>& reply) const;
};

/// A name at which a process of ours takes calls from its own user and root. The name is in the kernel's abstract
/// namespace, so it goes when its holder does and leaves nothing to clean up.
class ControlSocket {
 public:
  /// Fails with EADDRINUSE if the name is taken.
  static Result<ControlSocket> open(const std::string& name);

  [[nodiscard]] int descriptor() const { return socket_.descriptor(); }
  /// Without waiting for one to come.
  [[nodiscard]] std::optional<ControlCall> take_call() const;

 private:
  File socket_;
};

/// Fails with ECONNREFUSED if nobody holds the name.
Result<std::vector<std::string>> call_socket(const std::string& name, const std::vector<std::string>& words,
                                             int64_t timeout_us);

}  // namespace runmeter
