#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/run.h"

namespace runmeter {

/// One file of the history. Its name is the start time and the id, so listing and lookup by id open nothing.
struct Entry {
  std::string stem;      // "20270102T131627.123456Z-3fa9c2d17b04a5e8"
  bool summary = false;  // holds no samples

  [[nodiscard]] std::string_view id() const;
};

struct Filter {
  std::optional<std::string> name;
  std::optional<std::string> project;
};

/// The folder of recordings. Recording a run costs the same however many there are, and deleting a file is all it
/// takes to forget one.
class History {
 public:
  explicit History(const std::string& home) : home_(home), folder_(home + "/runs") {}

  [[nodiscard]] const std::string& home() const { return home_; }
  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::string path_of(const Entry& entry) const;
  static Entry entry_for(const Identity& identity, bool summary);

  /// Newest first.
  [[nodiscard]] Result<std::vector<Entry>> entries() const;
  /// False also for a link whose file has gone, or now holds another run.
  [[nodiscard]] bool matches(const Entry& entry, const Filter& filter) const;

  /// The path of the recording that a user means by a file, a name, an id or the start of one; by nothing, the latest.
  [[nodiscard]] Result<std::string> find(const std::string& run, const std::optional<std::string>& project) const;
  [[nodiscard]] std::optional<std::string> find_latest_running(const Filter& filter) const;

 private:
  std::string home_;
  std::string folder_;
};

}  // namespace runmeter
