#include "store/jobs.h"

#include "base/units.h"
#include "fleet/fields.h"
#include "fleet/refusal.h"
#include "os/environment.h"
#include "store/accounts.h"

namespace runmeter {
namespace {

constexpr int64_t kLongestSilence = kDay;

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

int64_t create_job(Ledger& ledger, const std::string& id, const std::string& project) {
  auto& database = ledger.database;
  add_project(database, project);
  return database.integer("INSERT INTO jobs (id, project) VALUES ($1, $2) RETURNING number", {id, project}).value_or(0);
}

std::optional<int64_t> find_by_key(Database& database, const std::string& project, const std::string& key) {
  return database.integer("SELECT number FROM jobs WHERE project = $1 AND job_key = $2", {project, key});
}

std::optional<int64_t> find_job_of(Database& database, const Identity& identity) {
  const auto& key = identity.job_key;
  if (key.empty()) return std::nullopt;
  if (const auto job = find_by_key(database, identity.project, key)) return job;
  if (const auto job =
          database.integer("SELECT number FROM jobs WHERE project = $1 AND alias = $2", {identity.project, key}))
    return job;
  if (!key.starts_with("torch/"))
    return database.integer("SELECT job FROM recordings WHERE project = $1 AND job_key = $2 LIMIT 1",
                            {identity.project, key});
  // Such a key is the same from run to run. The nodes of one start together, and each has its own rank.
  return database.integer(
      "SELECT job FROM recordings WHERE project = $1 AND job_key = $2 AND ABS(started_us - $3) < $4 GROUP BY job "
      "HAVING COUNT(CASE WHEN node_rank = $5 THEN 1 END) = 0 ORDER BY MIN(ABS(started_us - $3)) LIMIT 1",
      {identity.project, key, identity.started_unix_us, 900 * kSecond, identity.rank});
}

/// Recordings that came before their scheduler's word have made jobs of their own.
void adopt_recordings(Ledger& ledger, int64_t job, const std::string& project, const std::string& key) {
  std::vector<int64_t> others;
  ledger.database.run(
      "SELECT DISTINCT job FROM recordings JOIN jobs ON jobs.number = job "
      "WHERE recordings.project = $1 AND recordings.job_key = $2 AND jobs.job_key IS NULL",
      {project, key}, [&](Columns& row) { others.push_back(row.integer()); });
  for (const auto other : others) {
    ledger.database.run("UPDATE recordings SET job = $1 WHERE job = $2", {job, other});
    refresh_job(ledger, other);
  }
}

}  // namespace

StoredJob read_job(Ledger& ledger, int64_t number) {
  StoredJob job{.row = {.number = number}};
  bool silent = false;
  ledger.database.run("SELECT id, project, facts, heard_us FROM jobs WHERE number = $1", {number}, [&](Columns& row) {
    job.row.id = row.text();
    job.row.project = row.text();
    job.facts = Facts::decode(ledger.squeezer.restore(row.bytes()));
    silent = row.integer() < ledger.now_us - kLongestSilence;
  });
  ledger.database.run(
      "SELECT r.number, r.id, r.name, r.user_name, r.node, r.node_rank, COALESCE(s.state, r.state), r.outcome, "
      "r.started_us, COALESCE(s.samples, r.samples), r.phases_end_us, p.number, COALESCE(s.figures, r.figures) "
      "FROM recordings r LEFT JOIN streams s ON s.recording = r.number "
      "LEFT JOIN recordings p ON p.id = r.parent AND p.project = r.project AND p.node = r.node AND p.job <> r.job "
      "WHERE r.job = $1",
      {number}, [&](Columns& row) {
        job.shares.push_back({row.integer(), row.text(), row.text(), row.text(), row.text(), row.integer(),
                              row.choice<JobState>(), row.choice<JobOutcome>(), row.integer(), row.integer(),
                              row.integer_or_null(), row.integer() > 0, JobFigures::decode(row.bytes())});
      });
  std::ranges::sort(job.shares, {},
                    [](const Share& share) { return std::tie(share.rank, share.started_us, share.id); });
  derive(job.row, job.facts, job.shares, silent);
  job.row.merged = job.facts.empty() && job.shares.empty();
  return job;
}

std::vector<int64_t> find_jobs(Ledger& ledger, const std::string& id_prefix) {
  std::vector<int64_t> jobs;
  ledger.database.run(
      "SELECT number FROM jobs WHERE id >= $1 AND id < $2 AND merged = 0 "
      "UNION SELECT job FROM recordings WHERE id >= $1 AND id < $2 LIMIT 64",
      {id_prefix, id_prefix + 'g'}, [&](Columns& row) { jobs.push_back(row.integer()); });
  return jobs;
}

void read_all_rows(Database& database, const std::function<void(const JobRow&)>& take) {
  database.run(
      "SELECT number, id, project, name, user_name, worker, state, kind, outcome, nested, merged, at_us, figures "
      "FROM jobs ORDER BY number",
      {}, [&](Columns& row) {
        take({row.integer(), row.text(), row.text(), row.text(), row.text(), row.text(), row.choice<JobState>(),
              row.choice<JobKind>(), row.choice<JobOutcome>(), row.integer() != 0, row.integer() != 0, row.integer(),
              JobFigures::decode(row.bytes())});
      });
}

void refresh_job(Ledger& ledger, int64_t number, Refresh how) {
  const auto& job = ledger.changed.emplace_back(read_job(ledger, number).row);
  if (how == Refresh::in_passing) return;
  ledger.database.run(
      "UPDATE jobs SET name = $2, user_name = $3, worker = $4, state = $5, kind = $6, outcome = $7, nested = $8, "
      "merged = $9, at_us = $10, figures = $11 WHERE number = $1",
      {number, job.name, job.user, job.worker, job.state, job.kind, job.outcome, job.nested, job.merged, job.at_us,
       Bytes{job.figures.encode()}});
}

int64_t place_recording(Ledger& ledger, const Identity& identity) {
  auto& database = ledger.database;
  if (database.integer("SELECT number FROM jobs WHERE id = $1", {identity.id}))
    throw Refusal(403, "another job has this id");
  const auto job = find_job_of(database, identity);
  if (job && database.integer("SELECT COUNT(*) FROM recordings WHERE job = $1", {job}) >= kMostRecordingsOfJob)
    throw Refusal(413, format("a job may have {} recordings", kMostRecordingsOfJob));
  return job ? *job : create_job(ledger, identity.id, identity.project);
}

std::string add_event(Ledger& ledger, const Caller& caller, const Json& event) {
  auto& database = ledger.database;
  const auto news = Facts::from_event(event);
  const auto writer = with_node(database, caller, news.text("worker"));
  const auto project = admit_writing(writer, text_field(event, "project"), news.text("worker"));
  expect_name("project", project);
  expect_name("job", news.text("job"));
  const auto attempt = round_to_whole(amount_field(event, "attempt").value_or(1));
  const auto key = with_attempt(news.text("job"), attempt);
  const auto alias = with_attempt(text_field(event, "alias"), attempt);

  const auto known = find_by_key(database, project, key);
  const auto number = known ? *known : create_job(ledger, random_id(), project);
  auto job = read_job(ledger, number);
  if (const auto worker = job.facts.text("worker"); !worker.empty()) admit_change(writer, project, worker);
  job.facts.merge(news);
  database.run("UPDATE jobs SET job_key = $2, alias = COALESCE($3, alias), heard_us = $4, facts = $5 WHERE number = $1",
               {number, key, unless_empty(alias), ledger.now_us, Bytes{ledger.squeezer.squeeze(job.facts.encode())}});
  if (!known) adopt_recordings(ledger, number, project, key);
  if (!alias.empty()) adopt_recordings(ledger, number, project, alias);
  refresh_job(ledger, number);
  return job.row.id;
}

void mark_silent_jobs(Ledger& ledger) {
  std::vector<int64_t> silent;
  ledger.database.run(
      "SELECT number FROM jobs WHERE state = 1 AND heard_us IS NOT NULL AND heard_us < $1 "
      "AND NOT EXISTS (SELECT 1 FROM recordings WHERE job = jobs.number) LIMIT 1000",
      {ledger.now_us - kLongestSilence}, [&](Columns& row) { silent.push_back(row.integer()); });
  for (const auto job : silent) refresh_job(ledger, job);
}

}  // namespace runmeter
