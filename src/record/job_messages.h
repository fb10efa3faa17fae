#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collect/source.h"
#include "model/job_message.h"

namespace runmeter {

/// Turns what a job says into the run's phases and its own series.
class JobMessages {
 public:
  static constexpr size_t kMaxOwnSeries = 256;

  /// One moment on both clocks.
  struct Now {
    int64_t time_us = 0;
    int64_t unix_us = 0;
  };

  explicit JobMessages(Run& run) : run_(run) {}

  void take(std::string_view lines, Now now);
  void sample(Readings& readings);
  /// What the user should know of lines that were not understood.
  [[nodiscard]] std::optional<std::string> complaint() const;

 private:
  struct OpenPhase {
    std::optional<int64_t> number;  // none past the limit
    std::string id;
    std::string name;
  };

  struct Own {
    bool counter = false;
    std::optional<size_t> column;
    double sum = 0;  // of a metric's values since the last sample
    int64_t count = 0;
  };

  Result<> apply(const JobMessage& message, Now now);
  void begin(const JobMessage& message, int64_t time_us);
  Result<> end(const JobMessage& message, int64_t time_us);
  Result<> measure(const JobMessage& message);

  Run& run_;
  int64_t phases_ = 0;
  std::vector<OpenPhase> open_;
  std::map<std::string, Own> own_;
  int64_t refused_ = 0;
  std::string first_refusal_;
};

}  // namespace runmeter
