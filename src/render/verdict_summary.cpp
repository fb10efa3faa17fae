#include "render/verdict_summary.h"

#include <algorithm>
#include <ranges>

#include "analysis/past.h"
#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"

namespace runmeter {
namespace {

/// Money comes first, where a narrow screen still shows it.
constexpr ptrdiff_t kPriceColumns = 2;
/// Less is within what run times differ by.
constexpr double kNoticeable = 0.005;

std::string describe_saving(const Proposal& proposal) {
  if (!proposal.saving_fraction) return {};
  const double share = *proposal.saving_fraction;
  if (proposal.current && share < kNoticeable && share > -kNoticeable) return "this server";
  const auto money = proposal.saving_usd ? format(" ({})", format_usd(std::abs(*proposal.saving_usd))) : "";
  // Nothing is free, however the percentage rounds.
  return share >= 0 ? format("{} cheaper{}", format_percent(std::min(share, 0.99)), money)
                    : format("{} dearer{}", format_percent(-share), money);
}

std::string describe_best(const Proposal& best) {
  const auto& offer = best.offer;
  if (best.current && best.saving_fraction < kNoticeable) return "No cheaper server fits.";
  const auto where = offer.region.empty() ? offer.vendor : format("{} {}", offer.vendor, offer.region);
  const auto price = format("{} an hour", format_usd(best.price.usd_per_hour));
  if (best.saving_fraction.value_or(0) < kNoticeable)
    return format("The cheapest server that fits is {} ({}) at {}.", offer.instance_type, where, price);
  const double change = best.relative_time - 1;
  return format("{} ({}) fits at {}, {}, if the job takes {}.", offer.instance_type, where, price,
                describe_saving(best), change < kNoticeable ? "as long" : format_percent(change) + " longer");
}

std::vector<std::string> describe_offer(const Offer& offer, const Price& price) {
  const auto& size = offer.size;
  std::string gpus;
  if (size.gpus != 0) gpus = format("{} × {}", size.gpus ? format("{:g}", *size.gpus) : "?", size.gpu_model);
  if (size.gpu_memory_bytes)
    gpus += format(" {} GiB", round_to_whole(static_cast<double>(*size.gpu_memory_bytes) / kGiB));
  return {offer.instance_type,
          format_usd(price.usd_per_hour),
          format("{} {}", offer.vendor, offer.region),
          format("{:g}{}{}", size.vcpus, size.architecture == "arm64" ? " Arm" : "",
                 size.shared_cpu == true ? " shared" : ""),
          format_size(size.memory_bytes),
          gpus};
}

const std::vector<std::string>& offer_headings() {
  static const std::vector<std::string> headings = {"server", "an hour", "where", "CPUs", "memory", "GPUs"};
  return headings;
}

}  // namespace

std::string describe_request(const Advice& advice) {
  std::vector<std::string> parts;
  if (advice.cpus) parts.push_back(format_count(*advice.cpus, "CPU", "CPUs"));
  if (advice.memory_bytes)
    parts.push_back((advice.memory_is_lower_bound ? "at least " : "") + format_size(*advice.memory_bytes));
  if (advice.gpus > 0) {
    auto gpus = format_count(advice.gpus, "GPU", "GPUs");
    if (const auto bytes = advice.gpu_memory_bytes)
      gpus += format(" with {}{}", format_size(*bytes), advice.gpu_memory_is_upper_bound ? " or perhaps less" : "");
    parts.push_back(gpus);
  }
  const auto& layout = advice.layout;
  const auto* each = layout.nodes > 1 ? " for each node" : "";
  return join_as_prose(parts) + (layout.siblings > 0 ? " for each task" : each);
}

std::string describe_advice(const Verdict& verdict) {
  if (!verdict.advice)
    return verdict.why_no_advice.empty() ? "" : format("No advice on size: {}.", verdict.why_no_advice);
  const auto& advice = *verdict.advice;
  std::string change;
  if (advice.run_time_change)
    change = *advice.run_time_change < kNoticeable
                 ? "; same run time"
                 : format("; about {} slower", format_percent(*advice.run_time_change));
  return format("Next time request {} (from {}{}).{}", describe_request(advice),
                format_count(advice.runs, "run", "runs"), change,
                advice.runs_on.empty() ? "" : " As a label: " + advice.runs_on);
}

std::string describe_cost(const Verdict& verdict) {
  std::vector<std::string> sentences;
  if (const auto& cost = verdict.cost; cost && cost->usd) {
    sentences.push_back(format("This run cost {} at {} an hour{}.", format_usd(*cost->usd),
                               format_usd(cost->usd_per_hour),
                               cost->assumptions.empty() ? "" : format(" ({})", join(cost->assumptions, "; "))));
  }
  if (verdict.advice && !verdict.advice->servers.empty())
    sentences.push_back(describe_best(verdict.advice->servers.front()));
  return join(sentences, " ");
}

std::vector<std::string> explain_advice(const Verdict& verdict) {
  if (!verdict.advice) return {};
  const auto& advice = *verdict.advice;
  auto lines = advice.notes;
  if (advice.memory_bytes) lines.insert(lines.begin(), format("Memory is {}.", advice.memory_basis));
  lines.insert(lines.end(), advice.assumptions.begin(), advice.assumptions.end());
  if (verdict.cost && verdict.cost->price_day > 0)
    lines.push_back(format("This server's list price is of {}.", format_day(verdict.cost->price_day)));
  if (!verdict.why_no_cost.empty()) lines.push_back(format("No cost or saving: {}.", verdict.why_no_cost));
  return lines;
}

TextTable tabulate_history(const Report& report) {
  const auto& history = report.verdict.history;
  if (history.runs.empty()) return {};
  const auto row = [](std::string label, const PastRun& run) {
    const auto cell = [](std::optional<double> value, std::string (*formatter)(double)) {
      return value ? formatter(*value) : "";
    };
    return std::vector{std::move(label),
                       cell(run.duration_s, format_seconds),
                       cell(run.mean_cores, format_number),
                       cell(run.peak_cores, format_number),
                       cell(run.mean_bytes, format_bytes),
                       cell(run.peak_bytes, format_bytes),
                       cell(run.gpu_utilization, format_percent),
                       cell(run.gpu_peak_bytes, format_bytes)};
  };
  TextTable table = {{"run", "time", "mean CPU", "peak CPU", "mean memory", "peak memory", "GPU", "GPU memory"},
                     row("this one", to_past_run(report))};
  for (const auto& run : std::views::reverse(history.runs)) table.push_back(row(run.id.substr(0, 8), run));
  return tidy(std::move(table));
}

TextTable tabulate_proposals(const Advice& advice) {
  TextTable table = {offer_headings()};
  table[0].insert(table[0].begin() + kPriceColumns, {"saving", "a run", "run time"});
  for (const auto& proposal : advice.servers) {
    auto& row = table.emplace_back(describe_offer(proposal.offer, proposal.price));
    row.insert(row.begin() + kPriceColumns,
               {describe_saving(proposal), proposal.usd_per_run ? format_usd(*proposal.usd_per_run) : "",
                proposal.duration_s ? format_seconds(*proposal.duration_s) : ""});
  }
  return tidy(std::move(table));
}

TextTable tabulate_offers(const std::vector<Offer>& offers, bool spot) {
  TextTable table = {offer_headings()};
  table[0].emplace_back("as of");
  for (const auto& offer : offers) {
    const auto price = offer.price(spot).value_or(Price{});
    table.emplace_back(describe_offer(offer, price)).push_back(price.unix_day > 0 ? format_day(price.unix_day) : "");
  }
  return tidy(std::move(table));
}

}  // namespace runmeter
