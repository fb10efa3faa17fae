#include "fleet/github_events.h"

#include "base/scan.h"
#include "fleet/fields.h"
#include "fleet/refusal.h"
#include "model/ci_job.h"

namespace runmeter {
namespace {

const char* outcome_for(const std::string& conclusion) {
  if (conclusion == "success") return "succeeded";
  if (among("cancelled skipped", conclusion)) return "cancelled";
  return among("failure timed_out", conclusion) ? "failed" : "unknown";
}

Json spans_of(const Json& job) {
  auto spans = Json::array();
  for (const auto& step : list_field(job, "steps", kMaxPhases)) {
    const auto from_us = time_field(step, "started_at");
    const auto to_us = time_field(step, "completed_at");
    if (!from_us || text_field(step, "conclusion") == "skipped" || text_field(step, "status") != "completed") continue;
    spans.push_back({{"name", field(step, "name")},
                     {"from", format_utc(*from_us)},
                     {"to", format_utc(std::max(*from_us, to_us.value_or(0)))}});
  }
  return spans;
}

}  // namespace

std::vector<Json> events_from_github(const Json& payload) {
  const auto& job = field(payload, "workflow_job");
  if (text_field(job, "id").empty()) throw Refusal(400, "the payload has no workflow_job.id");
  const CiJob place{.system = "github",
                    .job = name_github_job(text_field(job, "workflow_name"), text_field(job, "name")),
                    .run = text_field(job, "run_id"),
                    .job_id = text_field(job, "id"),
                    .attempt = parse_count(text_field(job, "run_attempt")),
                    .runner = text_field(job, "runner_name")};
  auto unnumbered = place;
  unnumbered.job_id.clear();
  const Json common = {{"project", field(field(payload, "repository"), "full_name")},
                       {"job", key_of(place)},
                       {"attempt", or_null(place.attempt)},
                       {"name", place.job},
                       {"user", field(field(payload, "sender"), "login")},
                       {"url", field(job, "html_url")}};
  std::vector<Json> events;
  const auto add = [&](const char* mark, const Json& time, const Json& more) {
    if (time.is_null()) return;
    events.push_back(common);
    events.back().update({{"mark", mark}, {"at", time}});
    if (!more.is_null()) events.back().update(more);
  };
  // Until a runner has the job, its started_at is only a stand-in.
  const auto action = text_field(payload, "action");
  const auto& created = field(job, "created_at");
  add("queued", created.is_null() && action == "queued" ? field(job, "started_at") : created, {});
  if (among("in_progress completed", action) && !place.runner.empty())
    add("started", field(job, "started_at"), {{"worker", place.runner}, {"alias", key_of(unnumbered)}});
  if (action == "completed") {
    add("finished", field(job, "completed_at"),
        {{"outcome", outcome_for(text_field(job, "conclusion"))}, {"spans", spans_of(job)}});
  }
  return events;
}

}  // namespace runmeter
