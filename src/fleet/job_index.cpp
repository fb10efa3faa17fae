#include "fleet/job_index.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>

#include "base/format.h"
#include "base/scan.h"

namespace runmeter {
namespace {

constexpr size_t kProject = static_cast<size_t>(Facet::project);
constexpr size_t kName = static_cast<size_t>(Facet::application);

bool has(unsigned bits, auto choice) { return ((bits >> static_cast<unsigned>(choice)) & 1U) != 0; }

}  // namespace

std::optional<uint64_t> parse_id(std::string_view text) {
  uint64_t id = 0;
  std::from_chars(text.begin(), text.end(), id, 16);
  return format("{:016x}", id) == text ? std::optional(id) : std::nullopt;
}

bool JobFilter::probes() const {
  return !search.empty() || kinds != ~0U || outcomes != ~0U ||
         std::ranges::any_of(facets, [](const auto& facet) { return facet.has_value(); });
}

uint32_t JobIndex::Words::number_of(const std::string& text) {
  if (const auto found = numbers.find(text); found != numbers.end()) return found->second;
  const auto number = static_cast<uint32_t>(texts.size());
  return numbers[texts.emplace_back(text)] = number;
}

const std::string& JobIndex::word(Facet facet, uint32_t number) const {
  return words_.at(static_cast<size_t>(facet)).texts.at(number);
}

void JobIndex::put(const JobRow& job) {
  const auto place = static_cast<size_t>(job.number - 1);
  keys_.resize(std::max(keys_.size(), place + 1));
  ++revision_;
  auto& keys = keys_[place] = {
      job.at_us, job.merged ? 0 : revision_, parse_id(job.id).value_or(0), {}, job.state, job.kind, job.outcome,
      job.nested};
  const std::array texts = {&job.project, &job.name, &job.user, &job.worker};
  for (size_t facet = 0; facet < texts.size(); ++facet) keys.facets[facet] = words_[facet].number_of(*texts[facet]);
  for (size_t figure = 0; figure < columns_.size(); ++figure) {
    auto& column = columns_[figure];
    const double value = job.figures.values[figure];
    if (place >= column.size()) {
      if (std::isnan(value)) continue;
      column.reserve(keys_.capacity());
      column.resize(place + 1, kUnknown);
    }
    column[place] = value;
  }
}

JobRow JobIndex::row(uint32_t job) const {
  const auto& keys = keys_[job];
  const auto text = [&](Facet facet) { return word(facet, keys.facets.at(static_cast<size_t>(facet))); };
  JobRow row{int64_t{job} + 1,
             format("{:016x}", keys.id),
             text(Facet::project),
             text(Facet::application),
             text(Facet::user),
             text(Facet::worker),
             keys.state,
             keys.kind,
             keys.outcome,
             keys.nested,
             false,
             keys.at_us};
  for (size_t figure = 0; figure < columns_.size(); ++figure) {
    if (job < columns_[figure].size()) row.figures.values[figure] = columns_[figure][job];
  }
  return row;
}

Selection JobIndex::select(const JobFilter& filter, const Caller& caller) const {
  std::vector<Sight> sights;
  for (const auto& project : words_[kProject].texts) sights.push_back(sight_of(caller, project));
  std::vector<std::pair<size_t, uint32_t>> wanted;
  for (size_t facet = 0; facet < words_.size(); ++facet) {
    const auto& text = filter.facets[facet];
    if (!text) continue;
    const auto found = words_[facet].numbers.find(*text);
    if (found == words_[facet].numbers.end()) return {};
    wanted.emplace_back(facet, found->second);
  }
  std::vector<uint8_t> found_names;
  if (const auto search = to_lower(filter.search); !search.empty()) {
    for (const auto& name : words_[kName].texts)
      found_names.push_back(to_lower(name).find(search) == std::string::npos ? 0 : 1);
  }

  Selection selection;
  selection.jobs.reserve(keys_.size());
  StateCounts hidden{};
  for (uint32_t job = 0; job < keys_.size(); ++job) {
    const auto& keys = keys_[job];
    if (keys.revision <= filter.changed_after || keys.at_us < filter.from_us || keys.at_us >= filter.to_us ||
        !has(filter.states, keys.state) || !has(filter.kinds, keys.kind) || !has(filter.outcomes, keys.outcome) ||
        (keys.nested && !filter.nested_too) || (!found_names.empty() && found_names[keys.facets[kName]] == 0) ||
        std::ranges::any_of(wanted, [&](const auto& facet) { return keys.facets[facet.first] != facet.second; }))
      continue;
    const auto sight = sights[keys.facets[kProject]];
    if (sight >= filter.needed) selection.jobs.push_back(job);
    if (sight == Sight::counts) ++hidden[static_cast<size_t>(keys.state)];
  }
  if (caller.role == Role::member && !filter.probes()) selection.hidden = hidden;
  return selection;
}

void JobIndex::sort(std::vector<uint32_t>& jobs, std::optional<Figure> figure, bool falling, size_t offset,
                    size_t count) const {
  const auto values = figure ? column(*figure) : std::span<const double>();
  const auto value_of = [&](uint32_t job) {
    if (!figure) return static_cast<double>(keys_[job].at_us);
    return job < values.size() ? values[job] : kUnknown;
  };
  // Of equal ones, the job that came later is first.
  std::vector<std::pair<double, int64_t>> ranked;
  const size_t wanted = offset + count;
  std::pair<double, int64_t> bar(INFINITY, INT64_MAX);  // none that comes after it is wanted
  for (const auto job : std::views::reverse(jobs)) {
    const double value = falling ? -value_of(job) : value_of(job);
    const std::pair<double, int64_t> rank(std::isnan(value) ? INFINITY : value, -int64_t{job});
    if (rank > bar) continue;
    ranked.push_back(rank);
    if (ranked.size() < (2 * wanted) + 4096) continue;
    std::ranges::nth_element(ranked, ranked.begin() + static_cast<ptrdiff_t>(wanted));
    bar = ranked[wanted];
    ranked.resize(wanted);
  }
  const auto first = ranked.begin() + static_cast<ptrdiff_t>(std::min(offset, ranked.size()));
  const auto last = ranked.begin() + static_cast<ptrdiff_t>(std::min(offset + count, ranked.size()));
  std::nth_element(ranked.begin(), last, ranked.end());
  std::nth_element(ranked.begin(), first, last);
  std::sort(first, last);
  jobs.clear();
  for (const auto& each : std::span(first, last)) jobs.push_back(static_cast<uint32_t>(-each.second));
}

}  // namespace runmeter
