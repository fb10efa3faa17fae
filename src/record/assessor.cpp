#include "record/assessor.h"

#include "analysis/cost.h"
#include "analysis/judge.h"
#include "analysis/past.h"
#include "base/format.h"

namespace runmeter {

Assessor::Assessor(Settings settings, std::vector<std::string>& notices) : settings_(std::move(settings)) {
  const auto home = find_home();
  if (!home) return;
  history_.emplace(*home);
  const auto prices = PriceStore::open(*home);
  if (!prices) notices.push_back(format("using the built-in prices: {}", prices.error().message));
  prices_ = prices.value_or(PriceStore());
}

Verdict Assessor::assess(const Report& report, std::span<const PastRun> past) const {
  return judge(report, {settings_.thresholds, past, &prices_.catalogue(), settings_.market});
}

std::vector<PastRun> Assessor::find_past(const Report& report, const std::optional<std::string>& branch) const {
  if (history_) complete_index(*history_);
  auto past = history_ ? find_runs_before(*history_, report, branch) : std::vector<PastRun>{};
  if (!server_) return past;
  const bool dated = report.state != State::running && report.identity.started_unix_us > 0;
  const auto ended = dated ? std::optional(ended_unix_s(to_past_run(report))) : std::nullopt;
  const auto remote = server_->find_past(history_query(report.identity, branch, ended));
  if (!remote) warn_(format("using only this machine's history: {}", remote.error().message));
  return remote ? merge_histories(std::move(past), *remote) : past;
}

void Assessor::use_server(std::function<void(std::string_view)> warn) {
  if (settings_.server) server_.emplace(*settings_.server);
  warn_ = std::move(warn);
}

bool Assessor::is_worth_it(const Report& report) {
  return report.duration_s >= 0.05 || report.oom_killed == true || !report.events.empty();
}

Verdict Assessor::assess_at_exit(const Report& report, const std::vector<PastRun>& on_server) const {
  const auto past = merge_histories(history_ ? find_runs_before(*history_, report) : std::vector<PastRun>{}, on_server);
  const bool priced = report.cloud.usd_per_hour || !report.cloud.instance_type.empty();
  if (priced || report.duration_s >= settings_.thresholds.shortest_job) return assess(report, past);
  return judge(report, {settings_.thresholds, past, nullptr, settings_.market});
}

Verdict Assessor::price(const Report& report) const {
  const auto cost = cost_of(report, prices_.catalogue());
  return cost ? Verdict{.cost = *cost} : Verdict{};
}

}  // namespace runmeter
