#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "benchmarks.h"
#include "collect/pid_watch.h"
#include "history/recording_reader.h"
#include "support/child.h"
#include "support/temp_folder.h"

namespace runmeter {
namespace {

constexpr int64_t kSettling = 3500 * kMillisecond;
/// One whole round of the recorder's turns over processes that barely run.
constexpr int kSeconds = 16;

struct Job {
  const char* label;
  Words command;  // prints "ready", and ends with its standard input
  int target = 0;
};

struct Cost {
  double per_sample_us = 0;
  double whole_run_us = 0;
  int64_t resident_bytes = 0;
};

Cost measure_tracker(const Words& command, const TempFolder& folder, const std::function<int64_t()>& count_samples) {
  Child tracker(command, {.environment = {"RUNMETER_HOME=" + folder.path()}, .directory = folder.path()});
  if (!tracker.await("ready")) throw std::runtime_error("the job did not start under " + command.front());
  const auto cpu_us = [&] { return system_clock().process_cpu_us(tracker.pid()).value_or(0); };
  usleep(kSettling);
  const int64_t samples_before = count_samples();
  const int64_t cpu_before_us = cpu_us();
  sleep(kSeconds);
  const int64_t cpu_after_us = cpu_us();
  const Cost cost{
      .per_sample_us =
          static_cast<double>(cpu_after_us - cpu_before_us) / static_cast<double>(count_samples() - samples_before),
      .whole_run_us = static_cast<double>(cpu_after_us),
      .resident_bytes = find_count(Root().read_word(format("/proc/{}/status", tracker.pid())), "VmHWM").value_or(0)};
  tracker.hang_up();
  tracker.finish();
  return cost;
}

Cost measure_runmeter(const Job& job) {
  const TempFolder folder;
  return measure_tracker(Words{kRunmeter, "run", "-o", "recording", "--"} + job.command, folder,
                         [&] { return read_report(folder / "recording").value().samples; });
}

Cost measure_prmon(const Job& job) {
  const TempFolder folder;
  return measure_tracker(Words{"prmon", "-m", "-i", "0", "--"} + job.command, folder,
                         [&] { return std::ranges::count(folder.read("prmon.txt"), '\n'); });
}

/// The floor for a tracker that reads every process that ran: it knows the processes in advance, and parses and writes
/// nothing.
double measure_bare_probe(const Job& job) {
  Child child(job.command);
  child.await("ready");
  const Root root;
  struct Probe {
    pid_t pid = 0;
    std::optional<int64_t> cpu_us;
    std::vector<PolledFile> files;
  };
  std::vector<Probe> probes(1);
  probes[0].pid = getpid();
  for (const auto* file :
       {"stat", "meminfo", "diskstats", "net/dev", "pressure/cpu", "pressure/memory", "pressure/io"}) {
    probes[0].files.push_back(root.poll(format("/proc/{}", file)));
  }
  for (const pid_t pid : list_all_processes(root)) {
    if (getsid(pid) != child.pid()) continue;
    auto& files = probes.emplace_back(Probe{.pid = pid}).files;
    for (const auto* file : {"stat", "io"}) files.push_back(root.poll(format("/proc/{}/{}", pid, file)));
  }
  const auto sample = [&] {
    for (auto& probe : probes) {
      const auto before = std::exchange(probe.cpu_us, system_clock().process_cpu_us(probe.pid));
      if (before == probe.cpu_us) continue;
      for (auto& file : probe.files) static_cast<void>(file.read());
    }
  };
  sample();
  const int64_t cpu_before_us = system_clock().own_cpu_us();
  for (int second = 0; second < kSeconds; ++second) {
    sleep(1);
    sample();
  }
  return static_cast<double>(system_clock().own_cpu_us() - cpu_before_us) / kSeconds;
}

Words crowd(int processes, int mib_each, int wake_every_ms) {
  return {kWorkload, "crowd", std::to_string(processes), std::to_string(mib_each), std::to_string(wake_every_ms)};
}

std::string milliseconds(double microseconds) { return format("{:.2f} ms", microseconds / kMillisecond); }

}  // namespace

void bench_sampling() {
  constexpr int kNever = 1'000'000;
  const auto churn =
      format("echo ready; for n in 1 2 3 4; do (while :; do {} spike 20 150 150; done) & done; cat", kWorkload);
  const auto* build =
      "echo ready; for n in 1 2; do (while :; do echo '#include <regex>' | g++ -xc++ -c -o /dev/null -; done) & done; "
      "cat";
  const std::vector<Job> jobs = {{"1 process", crowd(1, 0, 100), 3},
                                 {"64 processes, each waking ten times a second", crowd(64, 0, 100), 5},
                                 {"500 waking processes", crowd(500, 0, 100), 6},
                                 {"500 sleeping processes", crowd(500, 0, kNever), 30},
                                 {"8 processes of 1 GiB each", crowd(8, 1024, 100), 20},
                                 {"13 new processes a second", {"sh", "-c", churn}},
                                 {"a build with two compilers", {"sh", "-c", build}}};
  raise_descriptor_limit();
  const bool has_prmon = run_to_end({"prmon", "--help"}).code == 0;
  print_line("| job | runmeter | prmon | less CPU | target | over the whole run | bare probe | resident |");
  print_line("|---|--:|--:|--:|--:|--:|--:|--:|");
  for (const auto& job : jobs) {
    const auto ours = measure_runmeter(job);
    std::string beside_prmon = "skipped | | |";
    if (has_prmon) {
      const auto theirs = measure_prmon(job);
      beside_prmon = format("{} | {:.1f}x | {} | {:.1f}x", milliseconds(theirs.per_sample_us),
                            theirs.per_sample_us / ours.per_sample_us, job.target > 0 ? format("{}x", job.target) : "",
                            theirs.whole_run_us / ours.whole_run_us);
    }
    // The probe cannot follow processes that come and go.
    const auto probe = job.target > 0 ? milliseconds(measure_bare_probe(job)) : "";
    print_line(format("| {} | {} | {} | {} | {} |", job.label, milliseconds(ours.per_sample_us), beside_prmon, probe,
                      format_bytes(static_cast<double>(ours.resident_bytes))));
  }
  print_line("");
}

}  // namespace runmeter
