#include "record/doctor.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/format.h"
#include "base/scan.h"
#include "collect/sources.h"
#include "config/settings.h"
#include "record/gpu_checkups.h"

namespace runmeter {
namespace {

using enum Metric;
using Status = Checkup::Status;

/// One sample of ourselves, taken as any recording would take it.
class Trial {
 public:
  Result<> take(const System& system) {
    auto sources = Sources::open(system, {.target = Target::process, .pid = getpid()}, {});
    if (!sources) return fail(sources.error());
    readings_.begin(0, 0);
    sources->sample(readings_, Moment::first);
    return {};
  }

  [[nodiscard]] Checkup examine(std::string source, std::initializer_list<std::pair<const char*, Metric>> wanted,
                                std::string fix) const {
    Checkup checkup{.source = std::move(source)};
    std::vector<std::string> reasons;
    for (const auto& [name, metric] : wanted) {
      (readings_.get(metric) ? checkup.reads : checkup.lacks).emplace_back(name);
      for (const auto& caveat : run_.caveats) {
        const bool explains = caveat.type == Caveat::Type::unavailable && caveat.key == info(metric).key;
        if (explains && !readings_.get(metric) && std::ranges::count(reasons, caveat.reason) == 0)
          reasons.push_back(caveat.reason);
      }
    }
    checkup.detail = join(reasons, "; ");
    if (checkup.lacks.empty()) return checkup;
    checkup.status = checkup.reads.empty() ? Status::absent : Status::partial;
    checkup.fix = std::move(fix);
    return checkup;
  }

 private:
  Run run_;
  Readings readings_{run_};
};

void add_system_checkups(const System& system, std::vector<Checkup>& checkups) {
  Trial trial;
  if (const auto taken = trial.take(system); !taken) {
    checkups.push_back(
        {.source = "processes", .status = Status::failed, .detail = taken.error().message, .fix = "mount /proc"});
    return;
  }
  checkups.push_back(trial.examine("processes", {{"CPU", cpu_total}, {"memory", memory_used}, {"disk I/O", disk_write}},
                                   "use a kernel with CONFIG_TASK_IO_ACCOUNTING"));
  checkups.push_back(trial.examine("cgroup", {{"memory limits and OOM kills", cgroup_oom_kills}},
                                   "mount /sys/fs/cgroup with the memory controller"));
  checkups.push_back(trial.examine("host",
                                   {{"CPU", host_cpu_busy},
                                    {"memory", host_memory_used},
                                    {"disk I/O", host_disk_write},
                                    {"disk space", workdir_space_used},
                                    {"network", network_sent}},
                                   "mount /proc and /sys whole"));
  checkups.push_back(trial.examine("pressure stall",
                                   {{"CPU", pressure_cpu}, {"memory", pressure_memory}, {"I/O", pressure_io}},
                                   "boot Linux 4.20 or later with psi=1"));
  auto ports = trial.examine("InfiniBand, RoCE, EFA", {{"traffic", rdma_sent}, {"errors", rdma_errors}}, "");
  if (system.root.list("/sys/class/infiniband").empty()) {
    ports = {.source = ports.source, .status = Status::absent, .detail = "no port in /sys/class/infiniband"};
  }
  checkups.push_back(std::move(ports));
}

Checkup examine_history() {
  const auto home = find_home();
  auto usable = home.and_then([](const std::string& folder) { return make_directory(folder + "/runs"); });
  if (usable && access((*home + "/runs").c_str(), W_OK) != 0) usable = fail_with_code(errno, *home);
  if (usable) return {.source = "history", .detail = *home};
  return {.source = "history",
          .status = Status::failed,
          .detail = usable.error().message,
          .fix = "set RUNMETER_HOME to a folder that you can write"};
}

}  // namespace

std::vector<Checkup> examine_machine(const std::optional<std::string>& dcgm_url) {
  const System system;
  const auto settings = load_settings();
  std::vector<Checkup> checkups;
  add_system_checkups(system, checkups);
  for (auto& checkup : examine_gpus(system.root, dcgm_url ? dcgm_url : settings.value_or(Settings{}).dcgm_url)) {
    checkups.push_back(std::move(checkup));
  }
  checkups.push_back(examine_history());
  checkups.push_back(settings ? Checkup{.source = "settings"}
                              : Checkup{.source = "settings",
                                        .status = Status::failed,
                                        .detail = settings.error().message,
                                        .fix = "correct it; until then all settings are ignored"});
  return checkups;
}

}  // namespace runmeter
