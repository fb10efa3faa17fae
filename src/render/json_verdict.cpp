#include <ranges>

#include "render/json.h"
#include "render/json_values.h"
#include "render/snippets.h"
#include "render/words.h"

namespace runmeter {
namespace {

Json day_or_null(int64_t unix_day) { return unix_day > 0 ? Json(format_day(unix_day)) : Json(); }

Json offer_json(const Offer& offer, bool spot) {
  const auto& size = offer.size;
  const auto price = offer.price(spot).value_or(Price{});
  Json json;
  json["vendor"] = offer.vendor;
  json["instance_type"] = offer.instance_type;
  json["region"] = text_or_null(offer.region);
  json["usd_per_hour"] = price.usd_per_hour;
  json["spot"] = spot;
  json["as_of"] = day_or_null(price.unix_day);
  json["architecture"] = text_or_null(size.architecture);
  json["vcpus"] = size.vcpus;
  json["shared_cpu"] = or_null(size.shared_cpu);
  json["memory_bytes"] = size.memory_bytes;
  json["gpus"] = or_null(size.gpus);
  json["gpu_model"] = text_or_null(size.gpu_model);
  json["gpu_memory_bytes"] = or_null(size.gpu_memory_bytes);
  return json;
}

Json advice_json(const Advice& advice) {
  Json json;
  json["name"] = advice.name;
  json["project"] = advice.project;
  json["cpus"] = or_null(advice.cpus);
  json["memory_bytes"] = or_null(advice.memory_bytes);
  json["gpus"] = advice.gpus;
  json["gpu_memory_bytes"] = or_null(advice.gpu_memory_bytes);
  json["nodes"] = advice.layout.nodes;
  json["runs"] = advice.runs;
  json["run_time_change"] = or_null(advice.run_time_change);
  json["memory_is_lower_bound"] = advice.memory_is_lower_bound;
  json["gpu_memory_is_upper_bound"] = advice.gpu_memory_is_upper_bound;
  json["memory_basis"] = text_or_null(advice.memory_basis);
  json["notes"] = advice.notes;
  for (const auto& snippet : snippet_formats_for(advice)) json["snippets"][snippet.key] = snippet.write(advice);
  json["servers"] = Json::array();
  for (const auto& proposal : advice.servers) {
    auto& server = json["servers"].emplace_back(offer_json(proposal.offer, advice.spot));
    server["current"] = proposal.current;
    server["run_time_change"] = proposal.relative_time - 1;
    server["duration_s"] = or_null(proposal.duration_s);
    server["usd_per_run"] = or_null(proposal.usd_per_run);
    server["saving_usd"] = or_null(proposal.saving_usd);
    server["saving_fraction"] = or_null(proposal.saving_fraction);
  }
  json["assumptions"] = advice.assumptions;
  return json;
}

Json finding_json(const Finding& finding) {
  Json json;
  json["rule"] = finding.rule;
  json["severity"] = name_of(finding.severity);
  json["message"] = finding.message;
  json["action"] = finding.action;
  json["from_s"] = finding.from_s;
  json["to_s"] = finding.to_s;
  for (const auto& [key, value] : finding.evidence)
    json["evidence"][key] = key.ends_with("bytes") ? whole(value) : Json(value);
  json["devices"] = finding.devices;
  return json;
}

Json history_json(const Comparison& history) {
  Json json;
  json["runs"] = Json::array();
  for (const auto& run : std::views::reverse(history.runs)) {
    auto& entry = json["runs"].emplace_back(figures_json(run));
    entry["id"] = run.id;
    entry["started_at"] = time_or_null(run.started_unix_us);
  }
  json["usual"] = history.runs.empty() ? Json() : figures_json(history.usual);
  return json;
}

}  // namespace

Json figures_json(const PastRun& run) {
  Json json;
  json["duration_s"] = or_null(run.duration_s);
  json["cpu"]["mean_cores"] = or_null(run.mean_cores);
  json["cpu"]["peak_cores"] = or_null(run.peak_cores);
  json["memory"]["mean_bytes"] = whole(run.mean_bytes);
  json["memory"]["peak_bytes"] = whole(run.peak_bytes);
  json["gpu"]["utilization"] = or_null(run.gpu_utilization);
  json["gpu"]["device_peak_bytes"] = whole(run.gpu_peak_bytes);
  return json;
}

Json cloud_json(const Cloud& cloud) {
  if (cloud.vendor.empty() && cloud.region.empty() && cloud.instance_type.empty()) return {};
  Json json;
  json["vendor"] = text_or_null(cloud.vendor);
  json["region"] = text_or_null(cloud.region);
  json["instance_type"] = text_or_null(cloud.instance_type);
  json["spot"] = or_null(cloud.spot);
  return json;
}

Json cost_json(const std::optional<Cost>& cost) {
  if (!cost) return {};
  Json json;
  json["usd"] = or_null(cost->usd);
  json["usd_per_hour"] = cost->usd_per_hour;
  json["share"] = cost->share;
  json["as_of"] = day_or_null(cost->price_day);
  json["assumptions"] = cost->assumptions;
  return json;
}

void add_verdict(Json& json, const Verdict& verdict) {
  json["history"] = history_json(verdict.history);
  json["findings"] = Json::array();
  for (const auto& finding : verdict.findings) json["findings"].push_back(finding_json(finding));
  json["advice"] = verdict.advice ? advice_json(*verdict.advice) : Json();
  if (!verdict.why_no_advice.empty()) json["unavailable"]["advice"] = verdict.why_no_advice;
  if (!verdict.why_no_cost.empty()) json["unavailable"]["cost"] = verdict.why_no_cost;
}

std::string render_json(const Advice& advice) { return dump(advice_json(advice), JsonLayout::indented) + '\n'; }

std::string render_json(std::span<const Advice> jobs) {
  Json json;
  json["jobs"] = Json::array();
  for (const auto& advice : jobs) json["jobs"].push_back(advice_json(advice));
  return dump(json, JsonLayout::indented) + '\n';
}

std::string render_json(const Report& report, const std::vector<Check>& checks) {
  Json json;
  json["id"] = report.identity.id;
  json["name"] = report.identity.name;
  json["passed"] = passes(checks);
  for (const auto& check : checks) {
    auto& entry = json["checks"].emplace_back();
    entry["name"] = check.name;
    entry["status"] = name_of(check.status);
    entry["message"] = check.message;
    entry["value"] = or_null(check.value);
    entry["limit"] = or_null(check.limit);
  }
  return dump(json, JsonLayout::indented) + '\n';
}

std::string render_json(const std::vector<Offer>& offers, bool spot) {
  Json json;
  json["servers"] = Json::array();
  for (const auto& offer : offers) json["servers"].push_back(offer_json(offer, spot));
  return dump(json, JsonLayout::indented) + '\n';
}

std::string render_json(const Cloud& cloud) {
  Json json;
  json["cloud"] = cloud_json(cloud);
  return dump(json, JsonLayout::indented) + '\n';
}

}  // namespace runmeter
