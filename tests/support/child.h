#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.h"
#include "os/helper_process.h"

namespace runmeter {

using Words = std::vector<std::string>;

// Beside the test itself, so that the binaries can be carried to another machine.
inline const std::string kRunmeter = sibling_program("runmeter");
inline const std::string kWorkload = sibling_program("workload");
inline const std::string kBinaries = kRunmeter.substr(0, kRunmeter.rfind('/'));

Words operator+(Words first, const Words& second);

struct ChildOptions {
  Words environment;  // NAME=VALUE, over ours less its RUNMETER_* and terminal settings
  std::string directory;
  bool terminal = false;          // all three streams on a pseudo-terminal of 80 by 40, as its session leader
  std::function<void()> prepare;  // runs in the child, before exec
};

struct Finished {
  int code = -1;
  int signal = 0;
  std::string out;
  std::string err;
  double cpu_seconds = 0;  // with the descendants that it waited for
  int64_t peak_bytes = 0;
};

/// A real process in a session of its own, whose process group is killed at the end.
class Child {
 public:
  explicit Child(const Words& command, const ChildOptions& options = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void type(std::string_view text) const;
  /// Reads standard output until `text` appears after what was found last. False if it ends or takes too long.
  bool await(std::string_view text);
  bool await_end_of_output() { return !await("\xff") && !out_; }
  /// Waits for the process alone, not for whoever inherited its streams.
  Finished finish();
  /// Ends its standard input.
  void hang_up() { in_ = File(); }
  void close_terminal() {
    in_ = File();
    out_ = File();
  }

 private:
  bool pump(int timeout_ms);

  pid_t pid_ = 0;
  bool reaped_ = false;
  File in_;
  File out_;
  File err_;
  Finished result_;
  size_t searched_ = 0;
};

Finished run_to_end(const Words& command, const ChildOptions& options = {});

/// Tries for up to 20 seconds.
bool eventually(const std::function<bool()>& condition);

}  // namespace runmeter
