#include "collect/host_source.h"

#include <algorithm>
#include <array>

#include "base/scan.h"
#include "collect/parse_host.h"
#include "collect/running_total.h"

namespace runmeter {
namespace {

using enum Metric;

std::optional<int64_t> difference(std::optional<int64_t> whole, std::optional<int64_t> part) {
  if (!whole || !part) return std::nullopt;
  return std::max<int64_t>(0, *whole - *part);
}

std::optional<int64_t> memory_in_use(std::string_view meminfo) {
  return difference(find_count(meminfo, "MemTotal"), find_count(meminfo, "MemAvailable"));
}

class HostSource final : public Source {
 public:
  explicit HostSource(const Root& root)
      : stat_(root.poll("/proc/stat")),
        meminfo_(root.poll("/proc/meminfo")),
        pressures_{{{.file = root.poll("/proc/pressure/cpu"), .some = pressure_cpu},
                    {.file = root.poll("/proc/pressure/memory"), .some = pressure_memory, .full = pressure_memory_full},
                    {.file = root.poll("/proc/pressure/io"), .some = pressure_io, .full = pressure_io_full}}} {}

  void sample(Readings& readings, Moment /*moment*/) override {
    sample_cpu(readings);
    sample_memory(readings);
    for (auto& pressure : pressures_) sample_pressure(readings, pressure);
  }

 private:
  struct Pressure {
    PolledFile file;
    Metric some{};
    std::optional<Metric> full;
    RunningTotal some_total;
    RunningTotal full_total;
    bool offered = true;
  };

  void sample_cpu(Readings& readings) {
    const auto text = stat_.read();
    if (!text) {
      readings.unavailable({host_cpu_busy, host_cpu_iowait, host_cpu_steal}, text.error().message);
      return;
    }
    const auto times = parse_cpu_times(*text);
    readings.set_from(stat_, host_cpu_busy, busy_.update(times.busy_us));
    readings.set_from(stat_, host_cpu_iowait, iowait_.update(times.iowait_us));
    readings.set_from(stat_, host_cpu_steal, steal_.update(times.steal_us));
  }

  void sample_memory(Readings& readings) {
    const auto text = meminfo_.read();
    if (!text) {
      readings.unavailable({host_memory_used, host_memory_cache, host_memory_swap}, text.error().message);
      return;
    }
    const auto size = [&](std::string_view key) { return find_count(*text, key); };
    auto cache = difference(size("Cached"), size("Shmem").value_or(0));
    if (cache) *cache += size("Buffers").value_or(0);
    readings.set_from(meminfo_, host_memory_used, memory_in_use(*text));
    readings.set_from(meminfo_, host_memory_cache, cache);
    readings.set_from(meminfo_, host_memory_swap, difference(size("SwapTotal"), size("SwapFree")));
  }

  static void sample_pressure(Readings& readings, Pressure& pressure) {
    if (!pressure.offered) return;
    const auto text = pressure.file.read();
    if (!text) {
      readings.unavailable({pressure.some, pressure.full.value_or(pressure.some)},
                           "the kernel does not offer pressure stall figures (" + text.error().message + ")");
      pressure.offered = false;
      return;
    }
    readings.set_from(pressure.file, pressure.some, pressure.some_total.update(parse_stall_us(*text, "some")));
    if (!pressure.full) return;
    readings.set_from(pressure.file, *pressure.full, pressure.full_total.update(parse_stall_us(*text, "full")));
  }

  PolledFile stat_;
  PolledFile meminfo_;
  RunningTotal busy_;
  RunningTotal iowait_;
  RunningTotal steal_;
  std::array<Pressure, 3> pressures_;
};

class RecorderSource final : public Source {
 public:
  RecorderSource(const System& system, int64_t own_cpu_before_us, std::function<int64_t()> helper_cpu_us)
      : clock_(system.clock),
        status_(system.root.poll("/proc/self/status")),
        own_cpu_before_us_(own_cpu_before_us),
        helper_cpu_us_(std::move(helper_cpu_us)) {}

  void sample(Readings& readings, Moment moment) override {
    constexpr int64_t kSamplesBetweenReads = 32;
    if (moment == Moment::last || readings.sample().number % kSamplesBetweenReads == 1) {
      peak_bytes_ = find_count(status_.read().value_or(""), "VmHWM");
    }
    readings.set(recorder_memory, peak_bytes_);
    readings.set(recorder_cpu, clock_->own_cpu_us() - own_cpu_before_us_ + helper_cpu_us_());
  }

 private:
  const Clock* clock_;
  PolledFile status_;
  int64_t own_cpu_before_us_;
  std::function<int64_t()> helper_cpu_us_;
  std::optional<int64_t> peak_bytes_;
};

class HostAsJobSource final : public Source {
 public:
  explicit HostAsJobSource(const Root& root) : meminfo_(root.poll("/proc/meminfo")) {}

  void look(int64_t /*time_us*/) override { peak_ = std::max(peak_, memory_in_use(meminfo_.read().value_or(""))); }

  void sample(Readings& readings, Moment /*moment*/) override {
    for (const auto& [job, host] : {std::pair{cpu_total, host_cpu_busy},
                                    {memory_used, host_memory_used},
                                    {memory_cache, host_memory_cache},
                                    {memory_swap, host_memory_swap},
                                    {disk_read, host_disk_read},
                                    {disk_write, host_disk_write}}) {
      readings.set(job, readings.get(host));
    }
    readings.set(memory_peak, std::max(std::exchange(peak_, std::nullopt), readings.get(host_memory_used)));
    readings.lower_bound({memory_peak}, "the host's memory is only known from one second to the next");
    readings.unavailable({cpu_system, minor_faults, major_faults}, "not recorded for a whole host");
  }

 private:
  PolledFile meminfo_;
  std::optional<int64_t> peak_;  // since the last sample
};

}  // namespace

std::unique_ptr<Source> make_host_source(const System& system) { return std::make_unique<HostSource>(system.root); }

std::unique_ptr<Source> make_recorder_source(const System& system, int64_t own_cpu_before_us,
                                             std::function<int64_t()> helper_cpu_us) {
  return std::make_unique<RecorderSource>(system, own_cpu_before_us, std::move(helper_cpu_us));
}

std::unique_ptr<Source> make_host_as_job_source(const System& system) {
  return std::make_unique<HostAsJobSource>(system.root);
}

}  // namespace runmeter
