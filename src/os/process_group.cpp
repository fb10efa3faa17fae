#include "os/process_group.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

namespace runmeter {

ProcessGroup::ProcessGroup(pid_t command) : command_(command), leader_(getpgrp() == getpid()) {}

ProcessGroup::~ProcessGroup() {
  if (terminal_ && tcgetpgrp(terminal_.descriptor()) == command_) tcsetpgrp(terminal_.descriptor(), getpgrp());
}

bool ProcessGroup::command_took_over() const { return leader_ && getpgid(command_) == command_; }

bool ProcessGroup::leads_on_terminal() {
  if (leader_ && !std::exchange(terminal_tried_, true)) {
    if (auto terminal = File::open("/dev/tty", O_RDONLY | O_NONBLOCK)) terminal_ = std::move(*terminal);
  }
  return static_cast<bool>(terminal_);
}

bool ProcessGroup::hand_over_terminal() {
  if (!command_took_over() || !leads_on_terminal() || tcgetpgrp(terminal_.descriptor()) != getpgrp()) return false;
  if (tcsetpgrp(terminal_.descriptor(), command_) != 0) return false;
  kill(-command_, SIGCONT);  // It may have been stopped for reading from the background.
  return true;
}

}  // namespace runmeter
