// Jobs of known consumption, for the tests and the benchmarks: workload NAME [ARGUMENT...].
// Sizes are in MiB and times in milliseconds.

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr size_t kMiB = size_t{1} << 20U;

struct Arguments {
  std::vector<std::string> words;
  int operator[](size_t index) const { return std::stoi(words.at(index)); }
};

void say(const std::string& line) {
  if (write(STDOUT_FILENO, (line + "\n").data(), line.size() + 1) < 0) _exit(1);
}

void pause_for(int milliseconds) { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); }

void burn(int milliseconds) {
  const auto until = std::clock() + (std::clock_t{milliseconds} * CLOCKS_PER_SEC / 1000);
  volatile unsigned sink = 0;
  while (std::clock() < until) {
    for (unsigned step = 0; step < 20'000; ++step) sink = sink + step;
  }
}

void touch(std::span<char> memory) {
  for (size_t at = 0; at < memory.size(); at += 4096) static_cast<volatile char&>(memory[at]) = 1;
}

void read_through(std::span<char> memory) {
  for (size_t at = 0; at < memory.size(); at += 4096) static_cast<void>(+static_cast<volatile char&>(memory[at]));
}

std::span<char> map(size_t bytes, int flags, int file = -1) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
  if (start == MAP_FAILED) std::abort();
  return {static_cast<char*>(start), bytes};
}

std::span<char> allocate(int mib, int sharing = MAP_PRIVATE) {
  const auto memory = map(mib * kMiB, sharing | MAP_ANONYMOUS);
  touch(memory);
  return memory;
}

void release(std::span<char> memory) { munmap(memory.data(), memory.size()); }

void fork_each(int count, const std::function<void()>& body) {
  for (int index = 0; index < count; ++index) {
    if (fork() != 0) continue;
    body();
    _exit(0);
  }
}

void wait_for_all() {
  while (wait(nullptr) > 0) continue;
}

/// Opens once every process that inherited it has passed it or ended.
class Barrier {
 public:
  Barrier() {
    if (pipe(ends_.data()) != 0) std::abort();
  }
  void pass() {
    close(ends_[1]);
    char byte = 0;
    if (read(ends_[0], &byte, 1) != 0) std::abort();
  }

 private:
  std::array<int, 2> ends_{};
};

/// `count` children each `prepare`, and then all hold what they have for the same stretch.
void hold_together(int count, int milliseconds, const std::function<void()>& prepare) {
  Barrier ready;
  fork_each(count, [&] {
    prepare();
    ready.pass();
    pause_for(milliseconds);
  });
  ready.pass();
  wait_for_all();
}

/// For the benchmarks: `count` processes in all, which say when they are ready and end with standard input.
void crowd(int count, int mib, int period_ms) {
  Barrier ready;
  const auto live = [&](bool leader) {
    if (mib > 0) allocate(mib);
    ready.pass();
    if (leader) say("ready");
    timeval timeout{};
    fd_set input;
    do {
      timeout = {.tv_sec = period_ms / 1000, .tv_usec = period_ms % 1000 * 1000L};
      FD_ZERO(&input);
      FD_SET(STDIN_FILENO, &input);
    } while (select(1, &input, nullptr, nullptr, &timeout) == 0);
  };
  fork_each(count - 1, [&] { live(false); });
  live(true);
  wait_for_all();
}

void count_signals(int signal, int milliseconds) {
  static volatile std::sig_atomic_t received = 0;
  std::signal(signal, [](int) { received = received + 1; });
  pause_for(50);
  say("ready");
  while (received == 0) std::this_thread::yield();  // Awake, so that two signals cannot merge into one.
  pause_for(milliseconds);
  say("count=" + std::to_string(received));
}

void write_file(const std::string& path, int mib) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
  const std::string chunk(kMiB, 'x');
  for (int index = 0; index < mib; ++index) {
    if (write(file, chunk.data(), chunk.size()) < 0) std::abort();
  }
  close(file);
}

void share_address_space(int milliseconds) {
  static std::array<char, 1U << 16U> stack;
  const auto child = [](void* time) {
    usleep(*static_cast<int*>(time) * 1000);
    return 0;
  };
  clone(child, stack.end(), CLONE_VM | CLONE_VFORK | SIGCHLD, &milliseconds);
  wait_for_all();
}

using Workloads = std::map<std::string, std::function<void(const Arguments&)>>;

void add_cpu_workloads(Workloads& workloads) {
  workloads["burn"] = [](auto& a) { burn(a[0]); };
  workloads["children"] = [](auto& a) {
    for (int index = 0; index < a[0]; ++index) {
      fork_each(1, [&] { burn(a[1]); });
      wait_for_all();
    }
  };
  workloads["orphans"] = [](auto& a) {
    Barrier done;
    fork_each(a[0], [&] { fork_each(1, [&] { burn(a[1]); }); });
    done.pass();
    wait_for_all();
    pause_for(50);
  };
  workloads["ignored-child"] = [](auto& a) {
    std::signal(SIGCHLD, SIG_IGN);
    fork_each(1, [&] {
      burn(a[0]);
      pause_for(300);
    });
    wait_for_all();
  };
  workloads["named"] = [](auto& a) {
    prctl(PR_SET_NAME, a.words.at(0).c_str());
    burn(a[1]);
    pause_for(250);
  };
}

void add_memory_workloads(Workloads& workloads) {
  workloads["spike"] = [](auto& a) {
    pause_for(a[1]);
    release(allocate(a[0]));
    pause_for(a[2]);
  };
  workloads["shared-workers"] = [](auto& a) {
    allocate(a[0]);
    hold_together(a[1], a[2], [] {});
  };
  workloads["private-workers"] = [](auto& a) { hold_together(a[1], a[2], [&] { allocate(a[0]); }); };
  workloads["mixed-workers"] = [](auto& a) {
    allocate(a[0]);
    hold_together(a[1], a[2], [&] { allocate(a[0] / 2); });
  };
  workloads["copying-workers"] = [](auto& a) {
    const auto memory = allocate(a[0]);
    hold_together(a[1], a[2], [&] { touch(memory); });
  };
  workloads["shmem-workers"] = [](auto& a) {
    const auto memory = allocate(a[0], MAP_SHARED);
    hold_together(a[1], a[2], [&] { read_through(memory); });
  };
  workloads["vfork"] = [](auto& a) {
    allocate(a[0]);
    share_address_space(a[1]);
  };
  workloads["first-thread-ends"] = [](auto& a) {
    std::thread([mib = a[0], milliseconds = a[1]] {
      pause_for(50);
      allocate(mib);
      pause_for(milliseconds);
      _exit(0);
    }).detach();
    syscall(SYS_exit, 0);
  };
  workloads["map-file"] = [](auto& a) {
    const int file = open(a.words.at(0).c_str(), O_RDONLY);
    if (file < 0) std::abort();
    const auto memory = map(lseek(file, 0, SEEK_END), MAP_PRIVATE, file);
    read_through(memory);
    pause_for(a[1]);
    release(memory);
  };
}

}  // namespace

int main(int argc, char** argv) {
  Workloads workloads;
  add_cpu_workloads(workloads);
  add_memory_workloads(workloads);
  workloads["write"] = [](auto& a) { write_file(a.words.at(0), a[1]); };
  workloads["crowd"] = [](auto& a) { crowd(a[0], a[1], a[2]); };
  workloads["count-signals"] = [](auto& a) { count_signals(a[0], a[1]); };
  if (argc < 2 || !workloads.contains(argv[1])) return 2;
  workloads[argv[1]]({{argv + 2, argv + argc}});
  return 0;
}
