#include "analysis/servers.h"

#include <algorithm>

#include "analysis/cost.h"
#include "analysis/cpu_profile.h"
#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "prices/built_in.h"
#include "prices/gpu_models.h"

namespace runmeter {
namespace {

constexpr size_t kProposals = 3;
/// A slower GPU is proposed only if it would be at most this busy.
constexpr double kBusyGpu = 0.5;
/// Of the listed memory, what is left once the system and the driver have taken theirs.
constexpr double kUsableMemory = 0.93;

/// The job's GPUs, as far as they bear on the choice of others.
struct GpuLoad {
  std::string name;
  std::string vendor;
  const GpuModel* model = nullptr;
  double utilization = 1;  // of the busiest
  double total_bytes = 0;
};

GpuLoad load_of(const Report& report, const std::optional<Offer>& current) {
  if (!report.gpu) return {};
  const auto& busiest =
      *std::ranges::max_element(report.gpu->devices, {}, [](const auto& use) { return use.utilization.mean; });
  // An imported run does not name its GPU, but its instance type does.
  const auto& name = busiest.device.name.empty() && current ? current->size.gpu_model : busiest.device.name;
  const auto* model = find_gpu_model(name);
  return {.name = name,
          .vendor = model != nullptr ? std::string(model->vendor) : busiest.device.vendor,
          .model = model,
          .utilization = busiest.utilization.mean.value_or(1),
          .total_bytes = busiest.memory_total_bytes.value_or(0)};
}

/// A burstable core keeps up about a tenth of its speed, and a new one has credit for minutes of more.
bool is_sustained(const PastRun& run, double cpus) {
  const double busy_s = time_between(run.cpu_profile, 0.4 * cpus, 1e9) * run.duration_s.value_or(0);
  return !run.shows_load() || run.mean_cores.value_or(1) >= 0.1 * cpus || (!run.cpu_profile.empty() && busy_s > 300);
}

class Search {
 public:
  Search(const Report& report, const PastRun& typical, const Catalogue& catalogue, const MarketChoice& choice,
         const Advice& advice)
      : report_(report),
        typical_(typical),
        catalogue_(catalogue),
        advice_(advice),
        current_(find_current_offer(report.cloud, catalogue)),
        gpu_(load_of(report, current_)) {
    const auto cpus = static_cast<double>(advice.cpus.value_or(1));
    // The system needs its part too, but may take it from the advice's margin.
    const auto with_system = round_up((std::min(advice.known_need_bytes, 1e15) + (256 * kMiB)) / kUsableMemory);
    query_ = {.market = choose_market(choice),
              .architecture = choose(choice.architecture, architecture()),
              .cpus = cpus,
              .memory_bytes = std::max(advice.memory_bytes.value_or(0), with_system),
              .gpus = static_cast<double>(advice.gpus),
              .dedicated_cpu = is_sustained(typical, cpus),
              .limit = kProposals};
    if (advice.gpus == 0) return;
    query_.gpu_vendor = choose(choice.gpu_vendor, gpu_.vendor);
    query_.limit = SIZE_MAX;
    gpu_.utilization = typical.shows_load() ? std::max(gpu_.utilization, typical.gpu_utilization.value_or(1)) : 1;
  }

  [[nodiscard]] const ServerQuery& query() const { return query_; }

  [[nodiscard]] std::vector<Proposal> run() const {
    std::vector<Proposal> proposals;
    for (auto& offer : catalogue_.find(query_)) {
      const auto gpu_time = advice_.gpus > 0 ? time_on_gpu(offer.size) : 1;
      if (!gpu_time) continue;
      Proposal proposal{.price = offer.price(query_.market.spot).value_or(Price{})};
      proposal.current = current_ && current_->vendor == offer.vendor && current_->instance_type == offer.instance_type;
      proposal.relative_time = *gpu_time + slowdown_on(typical_.cpu_profile, offer.size.vcpus);
      proposal.offer = std::move(offer);
      const auto per_run = [](const Proposal& any) { return any.price.usd_per_hour * any.relative_time; };
      proposals.insert(std::ranges::upper_bound(proposals, per_run(proposal), {}, per_run), std::move(proposal));
      if (proposals.size() > kProposals) proposals.pop_back();
    }
    return proposals;
  }

 private:
  [[nodiscard]] std::string architecture() const {
    if (!report_.hardware.architecture.empty()) return usual_architecture_name(report_.hardware.architecture);
    return current_ ? current_->size.architecture : "x86_64";
  }

  [[nodiscard]] Market choose_market(const MarketChoice& choice) const {
    const auto has_offers = [&](const Market& market) { return !catalogue_.find({.market = market}).empty(); };
    Market own{.vendor = current_ ? current_->vendor : report_.cloud.vendor};
    if (!has_offers(own)) own.vendor.clear();
    Market market{.vendor = choose(choice.vendor, own.vendor),
                  .spot = choice.spot.value_or(report_.cloud.spot == true)};
    if (!choice.spot && !has_offers(market)) market.spot = false;
    market.region = choose(choice.region, current_ ? current_->region : report_.cloud.region);
    if (!choice.region && (market.vendor != own.vendor || own.vendor.empty() || !has_offers(market)))
      market.region.clear();
    return market;
  }

  /// As a multiple of this run's time. Nothing if the GPU does not fit.
  [[nodiscard]] std::optional<double> time_on_gpu(const ServerSize& size) const {
    const auto listed = static_cast<double>(size.gpu_memory_bytes.value_or(0));
    const auto needed = static_cast<double>(advice_.gpu_memory_bytes.value_or(0));
    const auto* model = find_gpu_model(size.gpu_model);
    const bool same = model == gpu_.model;
    // Vendors list one card with its nominal memory or with less than its driver reports.
    const bool same_card = same && gpu_.total_bytes >= needed && listed >= 0.9 * gpu_.total_bytes;
    if (!same_card && listed * kUsableMemory < needed) return std::nullopt;
    if (same) return 1;
    if (model == nullptr || gpu_.model == nullptr) return std::nullopt;
    const double slowdown = worst_slowdown(*gpu_.model, *model);
    if (slowdown > 1 && gpu_.utilization * slowdown > kBusyGpu) return std::nullopt;
    return 1 + (gpu_.utilization * (slowdown - 1));
  }

  const Report& report_;
  const PastRun& typical_;
  const Catalogue& catalogue_;
  const Advice& advice_;
  std::optional<Offer> current_;
  GpuLoad gpu_;
  ServerQuery query_;
};

std::string describe_search(const ServerQuery& query) {
  const auto& market = query.market;
  std::vector<std::string> parts = {market.vendor.empty() ? "any vendor" : market.vendor, market.region,
                                    query.architecture, market.spot ? "spot" : "on demand",
                                    query.dedicated_cpu ? "no burstable cores" : ""};
  std::erase(parts, "");
  return join(parts, ", ");
}

std::string describe_dates(const std::vector<Proposal>& proposals) {
  const auto [first, last] =
      std::ranges::minmax_element(proposals, {}, [](const Proposal& any) { return any.price.unix_day; });
  const int64_t oldest = first->price.unix_day;
  const int64_t newest = last->price.unix_day;
  if (oldest == 0) return "of no known date";
  return oldest == newest ? "of " + format_day(oldest) : format("of {} to {}", format_day(oldest), format_day(newest));
}

std::optional<std::string> why_not_search(const Report& report, const Catalogue& catalogue, const Advice& advice) {
  if (!advice.memory_bytes) return "No server is proposed, because the job's memory is not known.";
  if (advice.gpus == 0) return std::nullopt;
  const auto gpu = load_of(report, find_current_offer(report.cloud, catalogue));
  if (!advice.gpu_memory_bytes || gpu.name.empty())
    return "No server is proposed, because the job's GPU model or its use of GPU memory is not known.";
  if (gpu.model == nullptr) return format("No server is proposed, because the speed of {} is not known.", gpu.name);
  return std::nullopt;
}

}  // namespace

std::string choose(const std::optional<std::string>& chosen, std::string_view current) {
  if (!chosen) return std::string(current);
  return *chosen == "any" ? "" : *chosen;
}

void propose_servers(const Report& report, const PastRun& typical, const std::optional<Cost>& cost,
                     const Catalogue& catalogue, const MarketChoice& choice, Advice& advice) {
  if (const auto reason = why_not_search(report, catalogue, advice)) {
    advice.assumptions.push_back(*reason);
    return;
  }
  const auto search_in = [&](const Catalogue& source) {
    const Search search(report, typical, source, choice, advice);
    advice.servers = search.run();
    return search.query();
  };
  auto query = search_in(catalogue);
  // The user's catalogue may hold only a few servers of their own.
  if (advice.servers.empty() && !query.market.spot) query = search_in(built_in_catalogue());
  advice.spot = query.market.spot;
  if (advice.servers.empty()) {
    advice.assumptions.push_back(
        format("No server fits ({}): {}.", describe_search(query), explain_no_match(catalogue, query.market)));
    return;
  }
  for (auto& proposal : advice.servers) {
    const double hourly = proposal.price.usd_per_hour * proposal.relative_time;
    const double hourly_now = cost ? cost->usd_per_hour * cost->share : 0;
    if (hourly_now > 0) proposal.saving_fraction = 1 - (hourly / hourly_now);
    // A run that stopped early does not say how long the job takes.
    if (typical.fate != Fate::succeeded || !typical.duration_s) continue;
    proposal.duration_s = *typical.duration_s * proposal.relative_time;
    proposal.usd_per_run = hourly * *typical.duration_s / 3600;
    if (cost) proposal.saving_usd = (hourly_now - hourly) * *typical.duration_s / 3600;
  }
  advice.assumptions = {
      format("List prices {} ({}), without tax, disks or traffic.", describe_dates(advice.servers),
             describe_search(query)),
      advice.gpus > 0 ? "Run times assume cores as fast as these, a faster GPU no gain, and a slower one its full loss."
                      : "Run times assume cores as fast as these."};
}

}  // namespace runmeter
