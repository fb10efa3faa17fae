#include "base/escape.h"
#include "base/scan.h"
#include "fleet/aggregate.h"
#include "os/root.h"
#include "server/call.h"
#include "server/openapi.h"
#include "server/respond.h"
#include "store/workers.h"

namespace runmeter {
namespace {

HttpResponse get_health(Call& /*call*/, Ledger& ledger) {
  ledger.database.integer("SELECT MAX(version) FROM versions");
  return {200, "ok\n", "text/plain"};
}

HttpResponse get_front(Call& call, Ledger& /*ledger*/) {
  const auto role = call.caller->role;
  return {
      200,
      format("<!doctype html><title>runmeter</title><h1>runmeter</h1><p>You are {}.<p><a href=api/v1/jobs>Jobs</a> · "
             "<a href=api/v1/aggregates?by=project>totals</a> · <a href=api/v1/openapi.yaml>the API</a>\n",
             role == Role::nobody ? "signed out" : format("signed in as a {}", name_of(role))),
      "text/html; charset=utf-8",
      {{"Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'"}}};
}

HttpResponse get_openapi(Call& /*call*/, Ledger& /*ledger*/) {
  return {200, std::string(openapi_text()), "application/yaml"};
}

HttpResponse get_metrics(Call& call, Ledger& ledger) {
  auto& core = call.core;
  auto text =
      core.route_meters.render("runmeter_http_request", "route", "requests; a status from 500 up is a failure") +
      core.storage_meters.render("runmeter_storage_operation", "operation", "statements to the store");
  const auto family = [&](std::string_view name, std::string_view help) {
    text += format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, name.ends_with("_total") ? "counter" : "gauge");
  };
  const auto add = [&](std::string_view name, std::string_view help, auto value) {
    family(name, help);
    text += format("{} {}\n", name, value);
  };
  const auto groups = core.read_index([](const JobIndex& index) {
    return aggregate(index, index.select({}, {.role = Role::superuser}).jobs, {.limit = 1}).largest;
  });
  family("runmeter_jobs", "Jobs in the store.");
  for (size_t state = 0; state < kStateNames.size(); ++state)
    text +=
        format("runmeter_jobs{{state=\"{}\"}} {}\n", kStateNames[state], groups.empty() ? 0 : groups[0].states[state]);
  add("runmeter_workers_connected", "Workers heard in the last minute.", count_connected_workers(ledger));
  add("runmeter_ingest_queue_fill_ratio", "The share of the write queue that is taken.",
      static_cast<double>(core.queued_writes) / WorkQueue::kCapacity);
  add("runmeter_ingest_stalls_total", "Writes that found the queue full.", core.stalls.load());
  add("runmeter_ingest_lag_seconds", "From queued to on disk, for the oldest of the last commit.",
      to_seconds(core.write_lag_us));
  add("runmeter_analysis_lag_seconds", "How long the oldest recording has waited for its analysis.",
      to_seconds(ledger.now_us - ledger.database.integer("SELECT MIN(due_us) FROM streams").value_or(ledger.now_us)));
  add("runmeter_event_streams", "Open streams of server-sent events.", core.event_streams.load());
  add("runmeter_storage_bytes", "The size of the store.", ledger.database.size_bytes());
  add("process_cpu_seconds_total", "CPU time.", to_seconds(system_clock().own_cpu_us()));
  add("process_resident_memory_bytes", "Resident memory.",
      find_count(Root().read_word("/proc/self/status"), "VmRSS").value_or(0));
  add("process_start_time_seconds", "Its start in Unix time.", core.started_us / kSecond);
  return {200, std::move(text), "text/plain; version=0.0.4"};
}

HttpResponse get_clean_up(Call& call, Ledger& /*ledger*/) {
  const auto& state = call.core.clean_up;
  return respond({{"running", state.running.load()},
                  {"finished_at", time_or_null(state.finished_us)},
                  {"reduced_recordings", state.reduced.load()},
                  {"reclaimed_bytes", state.reclaimed_bytes.load()}});
}

HttpResponse post_clean_up(Call& call, Ledger& ledger) {
  call.core.clean_up.running = true;
  auto response = get_clean_up(call, ledger);
  response.status = 202;
  return response;
}

}  // namespace

std::vector<Route> system_routes() {
  using enum Database::Intent;
  return {{"GET", "/", Need::nothing, read, get_front, ""},
          {"GET", "/healthz", Need::nothing, read, get_health, ""},
          {"GET", "/metrics", Need::metrics, read, get_metrics, ""},
          {"GET", "/api/v1/openapi.yaml", Need::nothing, read, get_openapi, ""},
          {"GET", "/api/v1/clean-up", Need::administration, read, get_clean_up, ""},
          {"POST", "/api/v1/clean-up", Need::administration, read, post_clean_up, ""}};
}

}  // namespace runmeter
