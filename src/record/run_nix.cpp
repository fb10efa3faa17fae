#include "record/run_nix.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "import/nix_log.h"
#include "os/clock.h"
#include "os/environment.h"
#include "os/root.h"
#include "record/naming.h"
#include "record/run_phase.h"

namespace runmeter {
namespace {

using Words = std::vector<std::string>;

/// Where Nix's own options end.
Words::iterator end_of_options(Words& command) {
  return std::ranges::find_if(command, [](const auto& word) { return among("-- -c --command --run", word); });
}

/// Any option that sets the log's format would undo ours.
NixLog::Options take_log_options(Words& command) {
  const auto take = [&](std::string_view flags) {
    const auto end = end_of_options(command);
    const auto taken =
        std::ranges::remove_if(command.begin(), end, [&](const auto& word) { return among(flags, word); });
    const bool any = !taken.empty();
    command.erase(taken.begin(), end);
    return any;
  };
  using enum NixLog::BuildLogs;
  const std::string program(base_name(command.front()));
  NixLog::Options options{.evaluates = program != "nix-store",
                          .uploads = program == "nix" && command.size() > 1 && command[1] == "copy",
                          .color = inspect_terminal(STDERR_FILENO).color,
                          .quiet = std::ranges::count(command.begin(), end_of_options(command), "--quiet") > 0};
  if (program == "nix") {
    options.build_logs = take("-L --print-build-logs") ? named : on_failure;
  } else if (take("-Q --no-build-output")) {
    options.build_logs = on_failure;
  }
  return options;
}

/// Passes Nix's standard error on, in the form that people read.
class Translator {
 public:
  Translator(const PhaseCommand& phase, NixLog::Options options)
      : phase_(phase), log_(std::move(options), system_clock().unix_us()) {
    deliver();
  }

  /// Until the stream ends. A daemon may keep it open, so also until it is empty once `ended` is set.
  void follow(const File& stream, pid_t nix, const std::atomic<bool>& ended) {
    pollfd wanted{.fd = stream.descriptor(), .events = POLLIN};
    int reads_left = 64;
    for (std::string piece; !ended || reads_left-- > 0;) {
      const bool last = ended;
      if (poll(&wanted, 1, last ? 0 : 50) <= 0) {
        if (last) break;
        continue;
      }
      if (!stream.read_next(piece, 64 * kKiB) || piece.empty()) break;
      const bool evaluating = log_.evaluating();
      take(piece);
      if (evaluating && !log_.evaluating())
        evaluation_peak_ = find_count(Root().read_word(format("/proc/{}/status", nix)), "VmHWM");
      deliver();
    }
  }

  void finish(const std::string& statistics) {
    static_cast<void>(write_all(STDERR_FILENO, unfinished_, ""));
    if (rusage usage{}; log_.evaluating() && getrusage(RUSAGE_CHILDREN, &usage) == 0)
      evaluation_peak_ = usage.ru_maxrss * kKiB;
    log_.finish(system_clock().unix_us());
    deliver();
    auto messages = NixLog::read_statistics(statistics);
    if (evaluation_peak_)
      messages.push_back({.verb = JobMessage::Verb::metric,
                          .name = "nix.evaluation_peak_bytes",
                          .value = static_cast<double>(*evaluation_peak_)});
    phase_.tell(messages);
  }

 private:
  void take(std::string_view piece) {
    const int64_t now_us = system_clock().unix_us();
    while (!piece.empty()) {
      const bool whole = piece.find('\n') != std::string_view::npos;
      unfinished_ += take_line(piece);
      if (whole) log_.take(std::exchange(unfinished_, {}), now_us);
    }
  }

  void deliver() {
    auto [text, messages] = log_.take_output();
    phase_.tell(messages);
    // What `nix run` starts may write a prompt, or a line with no end.
    const auto start = std::string_view(unfinished_).substr(0, NixLog::kPrefix.size());
    if (!NixLog::kPrefix.starts_with(start) || unfinished_.size() > 16 * kMiB) text += std::exchange(unfinished_, {});
    static_cast<void>(write_all(STDERR_FILENO, text, ""));
  }

  const PhaseCommand& phase_;
  NixLog log_;
  std::string unfinished_;
  std::optional<int64_t> evaluation_peak_;
};

}  // namespace

Error run_nix(Words command) {
  const auto name = default_name(command);
  const auto events = find_events_file();
  std::array<int, 2> ends{};
  // A format that the user chose is theirs to read.
  const bool own_format = std::ranges::count(command.begin(), end_of_options(command), "--log-format") > 0;
  if (!events || own_format || pipe2(ends.data(), O_CLOEXEC) != 0) return run_phase(name, std::move(command));
  const File stream(ends[0], "Nix's log");

  const PhaseCommand phase(*events, name);
  auto options = take_log_options(command);
  options.phase_id = phase.id();
  // The variables would reach the program that these start.
  const bool starts_program =
      base_name(command[0]) == "nix-shell" ||
      std::ranges::any_of(command, [](const auto& word) { return among("develop run shell", word); });
  command.insert(command.begin() + 1, {"--log-format", "internal-json"});
  const auto statistics = format("{}.nix-{}", *events, phase.id());
  Words settings;
  // Nix fails if it cannot write the file.
  if (!starts_program && !get_variable("NIX_SHOW_STATS") && *events != "/dev/null" &&
      File::open(statistics, O_WRONLY | O_CREAT | O_EXCL))
    settings = {"NIX_SHOW_STATS=1", "NIX_SHOW_STATS_PATH=" + statistics};

  Translator translator(phase, std::move(options));
  const auto pid = phase.start(command, settings, ends[1]);
  close(ends[1]);
  if (!pid) return pid.error();
  release_inherited_descriptors(std::array{stream.descriptor()});
  std::atomic<bool> ended = false;
  std::thread reader([&] { translator.follow(stream, *pid, ended); });
  const int status = PhaseCommand::wait_for(*pid);
  ended = true;
  reader.join();
  translator.finish(read_file(statistics, 64 * kMiB).value_or(""));
  unlink(statistics.c_str());
  phase.exit_like(status);
}

}  // namespace runmeter
