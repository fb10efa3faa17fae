#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"

namespace runmeter {

/// The signal state that we were started with, which the command must start with too.
struct InheritedSignals {
  sigset_t mask{};
  bool ignoring_children = false;
};

/// Blocks every signal, for this thread and those that it starts, so that they can be waited for.
InheritedSignals block_all_signals();

/// Pointers into `words`, ending in null, as exec takes them.
std::vector<char*> to_argv(std::vector<std::string>& words);

struct SpawnOptions {
  bool dies_with_us = false;
  int error_stream = STDERR_FILENO;
};

/// Starts `command` as a shell would, with these "NAME=VALUE" set. A failure carries the errno of exec.
Result<pid_t> spawn(const std::vector<std::string>& command, const InheritedSignals& signals,
                    std::vector<std::string> settings, SpawnOptions options = {});
/// Replaces this process with `command`. Returns only if that cannot be run.
Error become(std::vector<std::string> command);
/// 127 or 126, as a shell gives for a command that it cannot run.
int exit_status_of(const Error& failure);

/// Closes all that we inherited but standard error, so that a pipe closes when the command closes it. A file that
/// this process has locked stays open too, since closing it would release the lock.
void release_inherited_descriptors(std::span<const int> kept = {});
/// Opens /dev/null for each standard stream that is closed, or a file of ours could become one.
void fill_standard_descriptors();

/// Ends this process as the command ended, given its status from wait.
[[noreturn]] void exit_like(int wait_status);

/// Does that after `seconds` at the latest, whatever this thread is blocked in by then.
void exit_like_within(int wait_status, unsigned seconds);

/// Threads otherwise get stacks as large as the job's limit, which a limit on address space may not leave room for.
void use_small_thread_stacks();

/// Has the default action of a blocked signal happen to us now.
void suffer_signal(int signal);

}  // namespace runmeter
