#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collect/process_tree.h"
#include "model/job_message.h"
#include "os/inbox.h"

namespace runmeter {

/// Counts the job's own hits and misses in ccache, whose statistics are those of all who share the cache. The job is
/// given a log to which ccache appends each result.
class CcacheWatch {
 public:
  /// NAME=VALUE for the job, unless the user keeps such a log already.
  static std::optional<std::string> setting_for(const Inbox& inbox);

  CcacheWatch(Root root, const Inbox& inbox, int64_t started_unix_us);

  void look(const ProcessTree& tree);
  /// Nothing if the job never asked the cache.
  [[nodiscard]] std::optional<JobMessage> finish() const;

 private:
  [[nodiscard]] std::string variable(const char* name, const std::string& fallback = {}) const;
  /// By ccache's own settings; empty if they do not say.
  [[nodiscard]] std::string configured(std::string_view key) const;
  [[nodiscard]] std::optional<int64_t> measure_cache() const;

  Root root_;
  int64_t started_unix_us_;
  std::string log_;
  int64_t offset_ = 0;
  std::string environment_;  // of a ccache that was seen
};

}  // namespace runmeter
