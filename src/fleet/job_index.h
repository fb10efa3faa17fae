#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "fleet/access.h"
#include "fleet/job.h"

namespace runmeter {

/// What a job is grouped and filtered by.
enum class Facet : uint8_t { project, application, user, worker };
inline constexpr auto kFacetNames = std::to_array<std::string_view>({"project", "application", "user", "worker"});

struct JobFilter {
  std::array<std::optional<std::string>, kFacetNames.size()> facets;
  std::string search;     // part of the name, in any case
  unsigned states = ~0U;  // a bit for each
  unsigned kinds = ~0U;
  unsigned outcomes = ~0U;
  int64_t from_us = INT64_MIN;
  int64_t to_us = INT64_MAX;
  uint64_t changed_after = 0;
  bool nested_too = true;
  Sight needed = Sight::everything;

  /// Counts of hidden jobs under such a filter would tell more than their number.
  [[nodiscard]] bool probes() const;
};

using StateCounts = std::array<int64_t, kStateNames.size()>;

struct Selection {
  std::vector<uint32_t> jobs;
  std::optional<StateCounts> hidden;  // of those that the caller may only count
};

/// Every job's row, by column, so that any filter, order and aggregate is one pass through memory. It takes about 50
/// bytes a job, and 8 for each figure that any job has. A job is known here by its number less one.
class JobIndex {
 public:
  void reserve(size_t jobs) { keys_.reserve(jobs); }
  void put(const JobRow& job);

  [[nodiscard]] Selection select(const JobFilter& filter, const Caller& caller) const;
  /// Leaves `count` jobs from `offset` on, by a figure or else by time. Those that lack the figure come last.
  void sort(std::vector<uint32_t>& jobs, std::optional<Figure> figure, bool falling, size_t offset, size_t count) const;

  [[nodiscard]] JobRow row(uint32_t job) const;
  [[nodiscard]] uint64_t revision() const { return revision_; }

  struct Keys {
    int64_t at_us = 0;
    uint64_t revision = 0;  // 0 for a number that no job has
    uint64_t id = 0;
    std::array<uint32_t, kFacetNames.size()> facets{};
    JobState state = JobState::queued;
    JobKind kind = JobKind::build;
    JobOutcome outcome = JobOutcome::unknown;
    bool nested = false;
  };

  [[nodiscard]] const Keys& keys(uint32_t job) const { return keys_[job]; }
  /// It may be shorter than the index.
  [[nodiscard]] std::span<const double> column(Figure figure) const { return columns_.at(static_cast<size_t>(figure)); }
  [[nodiscard]] const std::string& word(Facet facet, uint32_t number) const;

 private:
  struct Words {
    std::deque<std::string> texts;
    std::unordered_map<std::string_view, uint32_t> numbers;

    uint32_t number_of(const std::string& text);
  };

  std::vector<Keys> keys_;
  std::array<std::vector<double>, kFigureKeys.size()> columns_;
  std::array<Words, kFacetNames.size()> words_;
  uint64_t revision_ = 0;
};

/// An id is 16 hexadecimal digits in lower case.
std::optional<uint64_t> parse_id(std::string_view text);

}  // namespace runmeter
