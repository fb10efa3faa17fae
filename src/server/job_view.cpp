#include "server/job_view.h"

#include "analysis/analyse.h"
#include "analysis/judge.h"
#include "fleet/job_json.h"
#include "store/summaries.h"

namespace runmeter {
namespace {

Report empty_report() { return analyse({}, {}, false); }

}  // namespace

Json brief_job_json(Ledger& ledger, const StoredJob& job) {
  static const auto unrecorded = Json::parse(render_json_briefly(empty_report()));
  const auto brief = job.shares.empty() ? "" : read_brief(ledger, job.shares.front().number);
  auto json = brief.empty() ? unrecorded : Json::parse(brief);
  add_job(json, job.row, job.facts, job.shares, false);
  return json;
}

Json whole_job_json(const Core& core, Ledger& ledger, const StoredJob& job, const Share* share) {
  auto report = empty_report();
  auto row = job.row;
  if (share != nullptr) {
    const auto run = replay(ledger, share->number, Wanted::digest).run;
    report = analyse(run, run.digest.value_or(Digest{}), share->state == JobState::running);
    HistoryQuery query{row.project, share->name, {run.identity.of_pull_request()}, INT64_MAX, share->id};
    if (share->state != JobState::running && share->started_us > 0)
      query.before_us = after_start(share->started_us, report.duration_s);
    const auto& settings = core.options.settings;
    report.verdict = judge(report, {settings.thresholds, read_history(ledger, query), &ledger.prices, settings.market});
  }
  // What has just been read is newer than the last analysis.
  auto shares = job.shares;
  if (share != nullptr) {
    shares[share - job.shares.data()].figures = figures_of(report);
    derive(row, job.facts, shares, false);
  }
  auto json = report_json(report);
  add_job(json, row, job.facts, shares, true);
  return json;
}

}  // namespace runmeter
