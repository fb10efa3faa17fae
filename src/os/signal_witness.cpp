#include "os/signal_witness.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/format.h"

namespace runmeter {
namespace {

// A request is one of these or a signal's number. The reply is that number, negated if the signal did not come.
constexpr int kStartWaking = -1;
constexpr int kStopWaking = -2;

constexpr std::string_view kTitle = "signal-witness";
/// systemd and Slurm signal the processes of a job one by one, so the witness's turn may come after ours.
constexpr timespec kStraggling{.tv_sec = 0, .tv_nsec = 10'000'000};
constexpr int kReplyTimeoutMs = 500;
constexpr int kWakingPeriodMs = 50;

bool send_number(int socket, int number) { return send(socket, &number, sizeof number, MSG_NOSIGNAL) > 0; }
bool receive_number(int socket, int& number) { return recv(socket, &number, sizeof number, 0) > 0; }

bool readable(int socket, int timeout_ms) {
  pollfd wanted{.fd = socket, .events = POLLIN};
  return poll(&wanted, 1, timeout_ms) > 0;
}

// The functions from here to `serve` run in the copy of a threaded process, and so must not allocate.

bool is_stopped(const char* stat_path) {
  std::array<char, 128> buffer{};
  const int file = open(stat_path, O_RDONLY);
  const ssize_t size = read(file, buffer.data(), buffer.size());
  close(file);
  const std::string_view stat(buffer.data(), std::max<ssize_t>(size, 0));
  const auto state = stat.substr(stat.rfind(')') + 1);
  return state.starts_with(" T") || state.starts_with(" t");
}

bool take_signal(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  const timespec patience = signal < SIGRTMIN ? kStraggling : timespec{};  // Real-time signals come in floods.
  return sigtimedwait(&only, nullptr, &patience) == signal;
}

/// With our name and arguments the witness would share a `pkill runmeter`, and the command would never get it.
void disguise(size_t command_line_size) {
  prctl(PR_SET_NAME, kTitle.data());  // NOLINT(bugprone-suspicious-stringview-data-usage): a literal
  if (command_line_size == 0) return;
  std::memset(program_invocation_name, 0, command_line_size);
  kTitle.copy(program_invocation_name, command_line_size - 1);
}

[[noreturn]] void serve(int socket, pid_t recorder, const char* command_stat_path) {
  dup2(socket, 0);
  closefrom(1);
  bool waking = false;
  for (int request = 0;;) {
    if (!readable(0, waking ? kWakingPeriodMs : -1)) {
      if (waking && !is_stopped(command_stat_path)) kill(recorder, SIGCONT);
    } else if (!receive_number(0, request)) {
      _exit(0);
    } else if (request > 0) {
      send_number(0, take_signal(request) ? request : -request);
    } else {
      waking = request == kStartWaking;
    }
  }
}

}  // namespace

std::unique_ptr<SignalWitness> SignalWitness::start(pid_t command) {
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets.data()) != 0) return nullptr;
  File ours(sockets[0], "witness");
  const File theirs(sockets[1], "witness");
  const auto stat_path = format("/proc/{}/stat", command);
  const size_t command_line_size = read_file("/proc/self/cmdline").value_or("").size();
  const pid_t recorder = getpid();
  const auto pid = static_cast<pid_t>(syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L));
  if (pid < 0) return nullptr;
  if (pid > 0) return std::make_unique<SignalWitness>(pid, std::move(ours));
  disguise(command_line_size);
  serve(theirs.descriptor(), recorder, stat_path.c_str());
}

SignalWitness::~SignalWitness() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, static_cast<int>(__WCLONE));
}

bool SignalWitness::also_received(int signal) const {
  const int socket = socket_.descriptor();
  int reply = 0;
  while (readable(socket, 0) && receive_number(socket, reply)) reply = 0;  // Replies that came too late.
  return send_number(socket, signal) && readable(socket, kReplyTimeoutMs) && receive_number(socket, reply) &&
         reply == signal;
}

bool SignalWitness::set_waking(bool waking) const {
  return send_number(socket_.descriptor(), waking ? kStartWaking : kStopWaking);
}

}  // namespace runmeter
