#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collect/source.h"
#include "model/job_message.h"

namespace runmeter {

/// Turns what a job says into the run's phases, its own series and its caches.
class JobMessages {
 public:
  static constexpr size_t kMaxOwnSeries = 256;

  /// One moment on both clocks.
  struct Now {
    int64_t time_us = 0;
    int64_t unix_us = 0;
    bool late = false;  // the lines may have waited to be read
  };

  explicit JobMessages(Run& run) : run_(run) {}

  void take(std::string_view lines, Now now);
  void sample(Readings& readings);
  /// What the user should know of lines that were not understood, or not dated well.
  [[nodiscard]] std::vector<std::string> complaints() const;

 private:
  struct OpenPhase {
    std::optional<int64_t> number;  // none past the limit
    std::string id;
    std::string name;
    std::string parent_id;
    int64_t from_us = 0;
  };

  struct Own {
    bool counter = false;
    std::optional<size_t> column;
    std::optional<size_t> peak_column;
    int64_t count = 0;
    double value = 0;
    std::optional<double> highest;  // since the last sample
  };

  Result<> apply(const JobMessage& message, int64_t time_us, bool late);
  void begin(const JobMessage& message, int64_t time_us);
  Result<> end(const JobMessage& message, int64_t time_us);
  Result<> measure(const JobMessage& message);
  Result<> tally(const JobMessage& message);

  Run& run_;
  int64_t taken_us_ = 0;
  int64_t phases_ = 0;
  std::vector<OpenPhase> open_;
  std::map<std::string, Own> own_;
  int64_t late_marks_ = 0;
  int64_t refused_ = 0;
  std::string first_refusal_;
};

}  // namespace runmeter
