#include <csignal>
#include <random>

#include "analysis/median.h"
#include "base/format.h"
#include "base/units.h"
#include "benchmarks.h"
#include "fleet/job.h"
#include "job_sender.h"
#include "store/sqlite.h"

namespace runmeter {
namespace {

constexpr int64_t kSummaries = 1'000'000;
constexpr size_t kRunning = 10'000;

/// Uploading them would take minutes, so they are written to the store. Each has the brief of the first recording.
void add_summaries(const std::string& folder) {
  Meters unused;
  const auto database = open_sqlite(folder, unused);
  Transaction transaction(*database, Database::Intent::write);
  database->run("PRAGMA cache_size = -1000000");
  std::mt19937_64 random(1);
  std::exponential_distribution<double> size(1e-3);
  const int64_t now_us = system_clock().unix_us();
  for (int64_t number = 2; number <= kSummaries; ++number) {
    JobFigures figures;
    for (auto& value : figures.values) value = size(random);
    const auto id = JobSender::id_of(kRunning + number);
    database->run(
        "INSERT INTO jobs (number, id, project, name, user_name, worker, state, kind, outcome, nested, merged, at_us, "
        "figures) "
        "VALUES ($1, $2, $3, $4, $5, $6, 2, 0, 1, 0, 0, $7, $8)",
        {number, id, format("project-{}", random() % 50), format("job-{}", random() % 5000),
         format("user-{}", random() % 300), format("worker-{}", random() % 1000),
         now_us - ((kSummaries - number) * 30 * kSecond), Bytes{figures.encode()}});
  }
  database->run(
      "INSERT INTO recordings SELECT j.number, j.id, j.number, j.project, j.name, j.user_name, j.worker, 0, NULL, "
      "NULL, "
      "j.at_us, 2, 2, 1, NULL, j.at_us, 0, j.figures, r.past_run, r.brief FROM jobs j, recordings r WHERE r.number = 1 "
      "AND j.number > 1");
  transaction.commit();
}

double seconds_for(const std::function<void()>& work) {
  const int64_t began_us = system_clock().monotonic_us();
  work();
  return to_seconds(system_clock().monotonic_us() - began_us);
}

}  // namespace

void bench_fleet() {
  Service service(Service::Kind::runmeter);
  service.load(1, [&](Service::Client& client, size_t) { JobSender(kRunning).send(client, service.kind, 1000); });
  service.stop(SIGINT);
  add_summaries(service.folder.path());
  const double start_s = seconds_for([&] { service.start(); });
  service.load(32, [&](Service::Client& client, size_t thread) {
    for (size_t number = thread; number < kRunning; number += 32) JobSender(number).send(client, service.kind, 10);
  });
  print_line("| request | time |\n|---|--:|");
  Service::Client client(service);
  for (const std::string address :
       {"jobs", "jobs?state=running&limit=1000", "jobs?sort=-memory.peak_bytes", "jobs?sort=cost.usd&offset=500000",
        "jobs?search=b-12&user=user-7&sort=-duration_s", "aggregates", "aggregates?by=project",
        "aggregates?by=application", "aggregates?by=user&window=30d", "aggregates?by=worker&limit=1000",
        "aggregates?by=project,user", "aggregates?step=1d&limit=400"}) {
    std::vector<double> times(7);
    for (auto& time : times) time = seconds_for([&] { client.call("/api/v1/" + address); });
    print_line(format("| `{}` | {} |", address, format_seconds(median(times).value_or(0))));
  }
  print_line(format("\nThe server started in {}, and its memory peaked at {}.", format_seconds(start_s),
                    format_bytes(service.peak_bytes())));
}

}  // namespace runmeter
