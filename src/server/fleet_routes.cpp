// Routes about many jobs at once.

#include <cmath>

#include "base/scan.h"
#include "fleet/aggregate.h"
#include "fleet/fields.h"
#include "fleet/job_json.h"
#include "server/call.h"
#include "server/gate.h"
#include "server/job_view.h"
#include "server/respond.h"
#include "store/workers.h"

namespace runmeter {
namespace {

constexpr int64_t kMostEventStreams = 256;
constexpr size_t kMostChangesAtOnce = 20'000;

JobFilter read_filter(const Call& call) {
  JobFilter filter{.search = call.text("search").value_or("")};
  for (size_t facet = 0; facet < kFacetNames.size(); ++facet) filter.facets[facet] = call.text(kFacetNames[facet]);
  if (const auto name = call.text("name")) filter.facets[static_cast<size_t>(Facet::application)] = name;
  const auto bits = [&](const char* key, std::span<const std::string_view> names) {
    unsigned chosen = 0;
    for (const auto choice : call.choices(key, names)) chosen |= 1U << choice;
    return chosen == 0 ? ~0U : chosen;
  };
  filter.states = bits("state", kStateNames);
  filter.kinds = bits("kind", kKindNames);
  filter.outcomes = bits("outcome", kOutcomeNames);
  filter.to_us = call.time_us("to").value_or(INT64_MAX);
  filter.from_us = call.time_us("from").value_or(INT64_MIN);
  if (const auto window_us = call.duration_us("window")) {
    if (call.text("from")) throw Refusal(400, "give from or window, not both");
    filter.from_us = call.time_us("to").value_or(system_clock().unix_us()) - *window_us;
  }
  return filter;
}

Json counts_json(std::span<const int64_t> counts, std::span<const std::string_view> names) {
  Json json;
  for (size_t index = 0; index < names.size(); ++index) json[std::string(names[index])] = counts[index];
  return json;
}

Json hidden_json(const Selection& selection) {
  return selection.hidden ? counts_json(*selection.hidden, kStateNames) : Json();
}

HttpResponse get_jobs(Call& call, Ledger& ledger) {
  const auto filter = read_filter(call);
  const auto order = call.text("sort").value_or("-started_at");
  const auto key = std::string_view(order).substr(order.starts_with('-') ? 1 : 0);
  const auto figure =
      key == "started_at" ? std::nullopt : std::optional(static_cast<Figure>(parse_choice("sort", key, kFigureKeys)));
  const auto offset = call.number("offset", 0, 0, INT32_MAX);
  const auto limit = call.number("limit", 20, 1, 1000);
  size_t total = 0;
  const auto selection = call.core.read_index([&](const JobIndex& index) {
    auto found = index.select(filter, *call.caller);
    total = found.jobs.size();
    index.sort(found.jobs, figure, order.starts_with('-'), offset, limit);
    return found;
  });
  // The transaction's view is taken at its first read, which is now, so it has all that the index had.
  std::vector<std::string> lines;
  lines.reserve(selection.jobs.size());
  for (const auto job : selection.jobs)
    lines.push_back(dump(brief_job_json(ledger, read_job(ledger, job + 1)), JsonLayout::one_line));
  return {200, format("{{\"jobs\":[{}],\"total\":{},\"hidden\":{}}}\n", join(lines, ",\n"), total,
                      hidden_json(selection).dump())};
}

Json group_json(const Group& group, const Grouping& grouping) {
  Json json;
  for (size_t index = 0; index < grouping.by.size(); ++index)
    json[std::string(kFacetNames.at(static_cast<size_t>(grouping.by[index])))] = text_or_null(group.facets[index]);
  if (group.from_us) json["from"] = format_utc(*group.from_us);
  json["jobs"] = group.jobs;
  json["states"] = counts_json(group.states, kStateNames);
  json["outcomes"] = counts_json(group.outcomes, kOutcomeNames);
  auto& figures = json["figures"] = Json::object();
  for (size_t index = 0; index < grouping.figures.size(); ++index) {
    const auto figure = grouping.figures[index];
    const auto& [count, sum, highest, percentiles] = group.spreads[index];
    auto& spread = figures[std::string(key_of(figure))];
    spread["count"] = count;
    spread["sum"] = figure_json(figure, count > 0 ? sum : kUnknown);
    spread["mean"] = figure_json(figure, count > 0 ? sum / static_cast<double>(count) : kUnknown);
    for (size_t rank = 0; rank < kPercentiles.size(); ++rank)
      spread[format("p{}", kPercentiles[rank])] = figure_json(figure, percentiles[rank]);
    spread["max"] = figure_json(figure, highest);
  }
  return json;
}

/// To whole hours, and with no figure that is one job's.
void coarsen(JobFilter& filter, Grouping& grouping) {
  constexpr int64_t kHour = 3600 * kSecond;
  const auto round_up_to_hour = [](int64_t time_us) { return (time_us + kHour - 1) / kHour * kHour; };
  filter.from_us = filter.from_us / kHour * kHour;
  if (filter.to_us != INT64_MAX) filter.to_us = round_up_to_hour(filter.to_us);
  if (grouping.step_us) grouping.step_us = round_up_to_hour(*grouping.step_us);
  grouping.ranked = false;
}

HttpResponse get_aggregates(Call& call, Ledger& /*ledger*/) {
  auto filter = read_filter(call);
  filter.nested_too = false;
  Grouping grouping{.step_us = call.duration_us("step"),
                    .limit = static_cast<size_t>(call.number("limit", 100, 1, 10'000))};
  if (grouping.step_us && *grouping.step_us < 60 * kSecond) throw Refusal(400, "step must be a minute or more");
  for (const auto facet : call.choices("by", kFacetNames)) grouping.by.push_back(static_cast<Facet>(facet));
  for (const auto figure : call.choices("figures", kFigureKeys))
    grouping.figures.push_back(static_cast<Figure>(figure));
  if (!call.text("figures")) grouping.figures = {Figure::duration, Figure::cpu_seconds, Figure::peak_bytes};
  // Totals are by project and by time. Anything finer tells of single jobs.
  auto beyond_project = filter;
  beyond_project.facets[static_cast<size_t>(Facet::project)].reset();
  if (beyond_project.probes() || std::ranges::any_of(grouping.by, [](Facet facet) { return facet != Facet::project; }))
    admit(*call.caller, Need::jobs);
  if (sees_only_totals(*call.caller)) coarsen(filter, grouping);
  filter.needed = Sight::totals;
  Json json;
  const auto groups = call.core.read_index([&](const JobIndex& index) {
    const auto selection = index.select(filter, *call.caller);
    json["hidden"] = hidden_json(selection);
    return aggregate(index, selection.jobs, grouping);
  });
  json["total"] = groups.total;
  auto& list = json["groups"] = Json::array();
  for (const auto& group : groups.largest) list.push_back(group_json(group, grouping));
  return respond(json);
}

/// The jobs that have changed since it last looked, as server-sent events.
class ChangeFeed {
 public:
  explicit ChangeFeed(const Call& call)
      : core_(call.core), credential_(find_credential(call.request, core_.options)), filter_(read_filter(call)) {
    filter_.changed_after = core_.read_index([](const JobIndex& index) { return index.revision(); });
    ++core_.event_streams;
  }
  ChangeFeed(const ChangeFeed&) = delete;
  ChangeFeed& operator=(const ChangeFeed&) = delete;
  ~ChangeFeed() { --core_.event_streams; }

  Chunk next(Ledger& ledger) {
    // Its token or membership may have ended.
    const auto caller = identify(ledger.database, credential_, core_.options);
    admit(caller, Need::jobs);
    Chunk chunk{.then = Chunk::Then::pause};
    std::vector<JobRow> rows;
    core_.read_index([&](const JobIndex& index) {
      if (index.revision() == filter_.changed_after) return;
      const auto jobs = index.select(filter_, caller).jobs;
      filter_.changed_after = index.revision();
      if (jobs.size() > kMostChangesAtOnce) {
        chunk.bytes = "event: reset\ndata: {}\n\n";
      } else {
        for (const auto job : jobs) rows.push_back(index.row(job));
      }
    });
    for (const auto& row : rows)
      chunk.bytes += format("event: job\ndata: {}\n\n", dump(row_json(row), JsonLayout::one_line));
    // Only a write shows that the client has gone.
    if (chunk.bytes.empty() && ++quiet_turns_ % 20 == 0) chunk.bytes = ":\n\n";
    return chunk;
  }

 private:
  Core& core_;
  Credential credential_;
  JobFilter filter_;
  int64_t quiet_turns_ = 0;
};

HttpResponse get_stream(Call& call, Ledger& /*ledger*/) {
  if (call.core.event_streams >= kMostEventStreams)
    throw Refusal(503, format("{} streams are open", kMostEventStreams));
  HttpResponse response{200, "event: reset\ndata: {}\n\n", "text/event-stream", {{"X-Accel-Buffering", "no"}}};
  call.stream(response, [feed = std::make_shared<ChangeFeed>(call)](Ledger& ledger) { return feed->next(ledger); });
  return response;
}

HttpResponse get_workers(Call& /*call*/, Ledger& ledger) { return respond({{"workers", list_workers(ledger)}}); }

HttpResponse get_worker_history(Call& call, Ledger& ledger) {
  const auto filter = read_filter(call);
  const int64_t to_us = std::min(filter.to_us, ledger.now_us);
  const int64_t from_us = filter.from_us == INT64_MIN ? to_us - kDay : filter.from_us;
  return respond(read_worker_history(ledger, call.path[0], std::max<int64_t>(0, from_us), to_us,
                                     call.number("points", 500, 1, 5000)));
}

}  // namespace

std::vector<Route> fleet_routes() {
  using enum Database::Intent;
  return {{"GET", "/api/v1/jobs", Need::jobs, read, get_jobs,
           "project name application user worker search state kind outcome from to window sort offset limit"},
          {"GET", "/api/v1/aggregates", Need::totals, read, get_aggregates,
           "project name application user worker search state kind outcome from to window by step figures limit"},
          {"GET", "/api/v1/stream", Need::jobs, read, get_stream, "project name application user worker"},
          {"GET", "/api/v1/workers", Need::jobs, read, get_workers, ""},
          {"GET", "/api/v1/workers/{worker}/history", Need::jobs, read, get_worker_history, "from to window points"}};
}

}  // namespace runmeter
