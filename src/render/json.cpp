#include "render/json.h"

#include "analysis/xid.h"
#include "base/scan.h"
#include "base/units.h"
#include "render/json_values.h"
#include "render/words.h"

namespace runmeter {
namespace {

Json fraction(const Usage& stalled) { return stalled.mean ? Json(std::min(*stalled.mean, 1.0)) : Json(); }

std::optional<double> amount(const std::optional<Limit>& limit) {
  return limit ? std::optional(limit->amount) : std::nullopt;
}

Json source(const std::optional<Limit>& limit) { return limit ? Json(name_of(limit->source)) : Json(); }

Json by_figure(const std::vector<Remark>& remarks) {
  auto object = Json::object();
  for (const auto& remark : remarks) object[remark.figure] = remark.reason;
  return object;
}

Json ci_json(const CiJob& job) {
  Json json;
  for (const auto& [key, text] : {std::pair{"system", &job.system},
                                  {"project", &job.project},
                                  {"job", &job.job},
                                  {"run", &job.run},
                                  {"job_id", &job.job_id},
                                  {"commit", &job.commit},
                                  {"branch", &job.branch},
                                  {"pull_request", &job.pull_request},
                                  {"url", &job.url}}) {
    json[key] = text_or_null(*text);
  }
  json["attempt"] = or_null(job.attempt);
  return json;
}

Json caches(const std::vector<CacheUse>& uses) {
  auto list = Json::array();
  for (const auto& use : uses) {
    auto& json = list.emplace_back();
    json["name"] = use.name;
    json["hits"] = or_null(use.hits);
    json["misses"] = or_null(use.misses);
    json["hit_fraction"] = or_null(use.hit_share());
    json["mean_latency_s"] = or_null(use.mean_latency_s());
    json["received_bytes"] = or_null(use.received_bytes);
    json["sent_bytes"] = or_null(use.sent_bytes);
    json["stored_bytes"] = or_null(use.stored_bytes);
  }
  return list;
}

void add_identity(Json& json, const Report& report) {
  const auto& identity = report.identity;
  json["id"] = identity.id;
  json["name"] = identity.name;
  json["project"] = identity.project;
  json["state"] = name_of(report.state);
  json["target"] = name_of(identity.target);
  json["command"] = identity.command;
  json["labels"] = Json::object();
  for (const auto& label : identity.labels) json["labels"][label.key] = label.value;
  json["ci"] = identity.ci ? ci_json(*identity.ci) : Json();
  json["runs_on"] = text_or_null(identity.runs_on);
  json["user"] = text_or_null(identity.user);
  json["parent_id"] = text_or_null(identity.parent_id);
  json["started_at"] = time_or_null(identity.started_unix_us);
  json["imported_from"] = text_or_null(identity.imported_from);
  json["nodes"] = identity.layout.nodes;
  json["duration_s"] = report.untimed ? Json() : Json(report.duration_s);
  json["samples"] = report.samples;
  json["interval_s"] = to_seconds(identity.interval_us);
  json["exit"] = {{"code", or_null(report.exit_code)},
                  {"signal", or_null(report.signal)},
                  {"oom_killed", or_null(report.oom_killed)},
                  {"cancelled", report.cancelled}};
  json["request"] = {{"cpus", or_null(identity.request.cpus)},
                     {"memory_bytes", or_null(identity.request.memory_bytes)},
                     {"gpus", or_null(identity.request.gpus)}};
}

void add_job(Json& json, const Report& report) {
  json["cpu"] = {{"seconds", or_null(report.cpu.total)},
                 {"user_seconds", or_null(report.user_seconds)},
                 {"system_seconds", or_null(report.system_seconds)},
                 {"mean_cores", or_null(report.cpu.mean)},
                 {"peak_cores", or_null(report.cpu.peak)},
                 {"limit_cores", or_null(amount(report.cpu_limit))},
                 {"limit_source", source(report.cpu_limit)},
                 {"throttled_seconds", or_null(report.throttled.total)},
                 {"throttled_fraction", or_null(report.throttled_fraction)},
                 {"unattributed_seconds", or_null(report.unattributed_seconds)}};
  json["memory"] = {{"mean_bytes", whole(report.memory.mean)},
                    {"peak_bytes", whole(report.memory.peak)},
                    {"cache_peak_bytes", whole(report.cache.peak)},
                    {"swap_peak_bytes", whole(report.swap.peak)},
                    {"cgroup_peak_bytes", whole(report.cgroup_charge.peak)},
                    {"limit_bytes", whole(amount(report.memory_limit))},
                    {"limit_source", source(report.memory_limit)},
                    {"oom_kills", whole(report.oom_kills)}};
  json["disk"] = {{"read_bytes", whole(report.disk_read.total)},
                  {"write_bytes", whole(report.disk_write.total)},
                  {"space_peak_bytes", whole(report.space.peak)},
                  {"space_growth_bytes", whole(report.space_growth_bytes)},
                  {"workdir_free_bytes", whole(report.workdir_free.latest)}};
  json["network"] = {{"received_bytes", whole(report.received.total)},
                     {"sent_bytes", whole(report.sent.total)},
                     {"scope", "namespace"}};
  json["faults"] = {{"minor", whole(report.minor_faults)}, {"major", whole(report.major_faults)}};
  json["tasks"] = {{"peak_processes", whole(report.processes.peak)}, {"peak_threads", whole(report.threads.peak)}};
}

Json server(const Hardware& hardware) {
  return {{"hostname", text_or_null(hardware.hostname)},    {"os", text_or_null(hardware.os)},
          {"kernel", text_or_null(hardware.kernel)},        {"architecture", text_or_null(hardware.architecture)},
          {"cpu_model", text_or_null(hardware.cpu_model)},  {"vcpus", or_null(hardware.vcpus)},
          {"memory_bytes", or_null(hardware.memory_bytes)}, {"storage_bytes", or_null(hardware.storage_bytes)}};
}

Json host(const Report::Host& host) {
  Json json;
  json["cpu"] = {{"mean_cores", or_null(host.cpu.mean)},
                 {"peak_cores", or_null(host.cpu.peak)},
                 {"iowait_seconds", or_null(host.iowait.total)},
                 {"steal_seconds", or_null(host.steal.total)}};
  json["memory"] = {{"mean_bytes", whole(host.memory.mean)},
                    {"peak_bytes", whole(host.memory.peak)},
                    {"cache_peak_bytes", whole(host.cache.peak)},
                    {"swap_peak_bytes", whole(host.swap.peak)}};
  json["disk"] = {{"read_bytes", whole(host.disk_read.total)}, {"write_bytes", whole(host.disk_write.total)}};
  json["pressure"] = {{"cpu_some_fraction", fraction(host.pressure_cpu)},
                      {"memory_some_fraction", fraction(host.pressure_memory)},
                      {"memory_full_fraction", fraction(host.pressure_memory_full)},
                      {"io_some_fraction", fraction(host.pressure_io)},
                      {"io_full_fraction", fraction(host.pressure_io_full)}};
  return json;
}

Json programs(const std::vector<ProgramUse>& programs) {
  auto list = Json::array();
  for (const auto& program : programs) {
    list.push_back({{"name", program.name},
                    {"cpu_seconds", program.cpu_seconds},
                    {"peak_bytes", or_null(program.peak_bytes)},
                    {"processes", or_null(program.processes)},
                    {"remainder", program.remainder}});
  }
  return list;
}

Json events(const Report& report) {
  auto list = Json::array();
  for (const auto& event : report.events) {
    auto& entry = list.emplace_back(Json{
        {"type", name_of(event.type)}, {"time_s", to_seconds(event.time_us)}, {"message", describe(event, report)}});
    if (!event.device.empty()) entry["device"] = event.device;
    if (event.type != Event::Type::xid) continue;
    entry["code"] = event.value;
    entry["points_to"] = name_of(explain_xid(event.value).culprit);
  }
  return list;
}

Json brief(const Report& report) {
  Json json;
  add_identity(json, report);
  add_job(json, report);
  json["gpu"] = gpu_json(report);
  json["interconnect"] = nullptr;
  if (const auto& ports = report.interconnect) {
    json["interconnect"] = {{"received_bytes", whole(ports->received.total)},
                            {"sent_bytes", whole(ports->sent.total)},
                            {"errors", whole(ports->errors)}};
  }
  json["server"] = server(report.hardware);
  json["server"]["shared"] = report.sharing ? Json(report.sharing->shared()) : Json();
  json["server"]["shared_resources"] = report.sharing.value_or(Sharing{}).resources;
  json["cloud"] = cloud_json(report.cloud);
  json["cost"] = cost_json(report.verdict.cost);
  json["recording"] = {{"damaged", report.damage != Damage{}},
                       {"cut_short", report.damage.cut_short},
                       {"skipped_bytes", report.damage.skipped_bytes},
                       {"missing_samples", report.damage.missing_samples},
                       {"pruned", report.pruned}};
  json["lower_bounds"] = by_figure(report.lower_bounds);
  return json;
}

}  // namespace

std::string dump(const Json& json, JsonLayout layout) {
  return json.dump(layout == JsonLayout::indented ? 2 : -1, ' ', true, Json::error_handler_t::replace);
}

std::string to_json_string(const std::string& text) { return dump(text, JsonLayout::one_line); }

Json phases_json(const Report& report) {
  auto list = Json::array();
  for (const auto& phase : report.phases) {
    auto& json = list.emplace_back();
    const auto& used = phase.used;
    json["name"] = phase.name;
    json["parent"] = or_null(phase.parent);
    json["lane"] = phase.lane;
    json["from_s"] = phase.from_s;
    json["duration_s"] = to_seconds(round_to_whole(phase.seconds() * kSecond));
    json["share"] = report.duration_s > 0 ? phase.seconds() / report.duration_s : 0;
    json["ended"] = phase.ended;
    json["exit_code"] = or_null(phase.exit_code);
    json["bytes"] = or_null(phase.bytes);
    json["cpu_seconds"] = or_null(used.cpu_seconds);
    json["peak_bytes"] = whole(used.peak_bytes);
    json["gpu_seconds"] = or_null(used.gpu_seconds);
    json["read_bytes"] = whole(used.read_bytes);
    json["write_bytes"] = whole(used.write_bytes);
    json["received_bytes"] = whole(used.received_bytes);
    json["sent_bytes"] = whole(used.sent_bytes);
  }
  return list;
}

Json report_json(const Report& report) {
  auto json = brief(report);
  json["unavailable"] = by_figure(report.unavailable);
  json["host"] = host(report.host);
  json["host"]["gpus"] = gpu_devices_json(report.host.gpus, false);
  if (report.gpu) json["gpu"]["per_device"] = gpu_devices_json(report.gpu->devices, true);
  json["programs"] = programs(report.programs);
  json["phases"] = phases_json(report);
  json["unrecorded_phases"] = report.unrecorded_phases;
  json["caches"] = caches(report.caches);
  json["events"] = events(report);
  json["recorder"] = {{"cpu_seconds", or_null(report.recorder_cpu.total)},
                      {"peak_bytes", whole(report.recorder_bytes)}};
  json["own_series"] = Json::object();
  for (const auto& [name, usage] : report.own_series)
    json["own_series"][name] = {{"mean", or_null(usage.mean)},
                                {"peak", or_null(usage.peak)},
                                {"latest", or_null(usage.latest)},
                                {"total", or_null(usage.total)}};
  add_verdict(json, report.verdict);
  return json;
}

std::string render_json(const Report& report, JsonLayout layout) { return dump(report_json(report), layout) + '\n'; }

std::string render_json(std::span<const Checkup> checkups) {
  Json json;
  for (const auto& checkup : checkups) {
    json["sources"].push_back({{"source", checkup.source},
                               {"status", name_of(checkup.status)},
                               {"reads", checkup.reads},
                               {"lacks", checkup.lacks},
                               {"detail", text_or_null(checkup.detail)},
                               {"fix", text_or_null(checkup.fix)}});
  }
  return dump(json, JsonLayout::indented) + '\n';
}

std::string render_json_briefly(const Report& report) { return dump(brief(report), JsonLayout::one_line); }

std::string render_json_list(std::span<const std::string> jobs) {
  return std::string(R"({"jobs": [)") + (jobs.empty() ? "" : "\n") + join(jobs, ",\n") + "\n]}\n";
}

}  // namespace runmeter
