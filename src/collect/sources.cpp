#include "collect/sources.h"

#include <unistd.h>

#include <cstdlib>

#include "base/format.h"
#include "base/scan.h"
#include "collect/cgroup_limits.h"
#include "collect/cgroup_usage.h"
#include "collect/gpu_source.h"
#include "collect/hardware.h"
#include "collect/host_source.h"
#include "collect/rdma_source.h"
#include "collect/traffic_source.h"

namespace runmeter {
namespace {

constexpr std::string_view kBlind = "/proc is not mounted for this PID namespace";

/// Without /proc, a command still has the totals that we wait for.
class BlindNotice final : public Source {
 public:
  void sample(Readings& readings, Moment /*moment*/) override {
    readings.unavailable({Metric::memory_used, Metric::memory_cache, Metric::memory_swap}, kBlind);
    readings.lower_bound({Metric::memory_peak, Metric::processes, Metric::threads}, kBlind);
  }
};

/// A command starts with our own cgroup and affinity, and may have ended by the time that we ask.
std::string proc_folder(const Subject& subject) {
  return subject.target == Target::process ? format("/proc/{}", subject.pid) : "/proc/self";
}

Result<Cgroup> find_cgroup(const Root& root, const std::vector<Mount>& mounts, const Subject& subject) {
  if (subject.target == Target::cgroup) return Cgroup::named(root, mounts, subject.cgroup);
  if (is_whole_host(subject.target)) return Cgroup::named(root, mounts, "/").value_or(Cgroup());
  return Cgroup::of_process(mounts, root.read_word(proc_folder(subject) + "/cgroup"));
}

std::optional<int64_t> count_allowed_cpus(const Root& root, const Cgroup& cgroup, const Subject& subject) {
  if (subject.target == Target::cgroup || is_whole_host(subject.target)) return count_cpuset(root, cgroup);
  const auto status = root.read_word(proc_folder(subject) + "/status");
  return count_cpu_list(find_value(status, "Cpus_allowed_list").value_or(""));
}

GpuClaims read_gpu_claims(const Root& root, const Subject& subject) {
  if (subject.target == Target::command || subject.target == Target::job) {
    return GpuClaims::from_environment([](const char* name) -> std::optional<std::string> {
      const char* value = std::getenv(name);
      return value != nullptr ? std::optional(value) : std::nullopt;
    });
  }
  if (subject.target != Target::process) return {.whole_host = is_whole_host(subject.target)};
  const auto environment = read_environment(root, subject.pid);
  return GpuClaims::from_environment([&](const char* name) { return find_setting(environment, name); });
}

std::unique_ptr<GpuSource> make_gpu_source(const System& system, const Subject& subject, const SourceOptions& options,
                                           const ProcessTree& tree) {
  auto claims = read_gpu_claims(system.root, subject);
  claims.requested = options.requested_gpus;
  claims.labelled = options.labelled_gpu;
  return std::make_unique<GpuSource>(
      system, tree, std::move(claims), options.started_us, [root = system.root, options, reaper = subject.reaper] {
        return start_gpu_feeds(root, PollSchedule::for_run(options.started_us, options.interval_us), options.dcgm_url,
                               reaper);
      });
}

}  // namespace

Result<Sources> Sources::open(const System& system, const Subject& subject, const SourceOptions& options) {
  const auto& root = system.root;
  if (subject.target == Target::process &&
      (!system.clock->process_cpu_us(subject.pid) || !Process::open(root, subject.pid))) {
    return fail(format("there is no process {}", subject.pid));
  }
  const bool blind = !proc_shows_our_processes(root);
  if (blind && subject.target != Target::command) return fail(std::string(kBlind));
  const auto mounts = parse_mountinfo(root.read("/proc/self/mountinfo").value_or(""));
  const auto cgroup = find_cgroup(root, mounts, subject);
  if (!cgroup) return fail(cgroup.error());

  Sources sources;
  TreeScope scope{.reaper = subject.reaper, .own_pid = getpid()};
  TreeDuties duties;
  if (subject.target == Target::cgroup) {
    const auto& usage = sources.add(std::make_unique<CgroupUsage>(root, *cgroup));
    duties = {.cpu = !usage.counts_cpu(), .memory = !usage.counts_memory(), .disk = !usage.counts_disk()};
    scope.list = [root, listed = *cgroup] { return listed.list_processes(root); };
  } else if (is_whole_host(subject.target)) {
    duties = {.cpu = false, .memory = false, .disk = false};
  } else if (subject.target == Target::job) {
    scope.job = subject.job;
  } else {
    scope.ancestor = subject.pid;
  }
  if (blind) {
    scope.list = [] { return std::vector<pid_t>(); };
    sources.add(std::make_unique<BlindNotice>());
  }
  const auto& limits = sources.add(std::make_unique<CgroupLimits>(root, *cgroup));
  sources.tree_ = &sources.add(std::make_unique<TreeSource>(system, std::move(scope), duties));
  sources.add(make_host_source(system));
  sources.add(make_disk_source(system));
  sources.add(make_network_source(system));
  if (is_whole_host(subject.target)) sources.add(make_host_as_job_source(system));
  const auto workdir = subject.target == Target::process ? root.link_target(proc_folder(subject) + "/cwd") : "";
  sources.space_ =
      &sources.add(std::make_unique<SpaceSource>(mounts, workdir.empty() ? working_directory() : workdir, query_space));
  if (auto rdma = make_rdma_source(root)) sources.add(std::move(rdma));
  auto& gpus = sources.add(make_gpu_source(system, subject, options, sources.tree_->processes()));
  sources.add(make_recorder_source(system, options.own_cpu_before_us, [&gpus] { return gpus.helper_cpu_us(); }));

  sources.machine_ = {.hardware = read_hardware(root), .limits = limits.limits()};
  sources.machine_.limits.allowed_cpus = count_allowed_cpus(root, *cgroup, subject);
  return sources;
}

void Sources::look(int64_t time_us) {
  for (const auto& source : sources_) source->look(time_us);
}

void Sources::sample(Readings& readings, Moment moment) {
  for (const auto& source : sources_) source->sample(readings, moment);
}

Machine Sources::machine() const {
  auto machine = machine_;
  machine.hardware.storage_bytes = space_->storage_bytes();
  return machine;
}

}  // namespace runmeter
