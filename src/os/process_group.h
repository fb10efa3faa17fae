#pragma once

#include <sys/types.h>

#include "os/file.h"

namespace runmeter {

/// Where we lead a process group, the command would have led it. For a leader, starting a group of its own changes
/// nothing, and programs such as timeout rely on that. So when the command does, its new group stands in for ours: it
/// gets our terminal and our group's signals.
class ProcessGroup {
 public:
  explicit ProcessGroup(pid_t command);
  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;
  /// Takes the terminal back.
  ~ProcessGroup();

  [[nodiscard]] bool command_took_over() const;
  /// Whether there is a terminal that the command could come to need.
  [[nodiscard]] bool leads_on_terminal();
  /// If we hold the terminal and the command has taken over, gives it the terminal and continues it. True if so.
  bool hand_over_terminal();

 private:
  pid_t command_;
  bool leader_;
  bool terminal_tried_ = false;
  File terminal_;
};

}  // namespace runmeter
