#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "history/history.h"
#include "model/past_run.h"
#include "model/samples.h"

namespace runmeter {

/// A whole recording of a run that was not recorded here. It gets its digest.
std::string encode_recording(Run& run, const Block& samples);

/// Adds finished runs from elsewhere to the history, each only once.
class Intake {
 public:
  static Result<Intake> open(const History& history);

  /// The recording that the history has under this id.
  [[nodiscard]] std::optional<std::string> find(const std::string& id) const;
  /// `bytes` is the recording of `run`, which has its digest. It replaces one of the same id.
  Result<> add(const Run& run, std::string_view bytes);
  /// Indexes what was added. Until then, the index counts as incomplete.
  void finish();

 private:
  explicit Intake(History history) : history_(std::move(history)) {}

  History history_;
  std::unordered_map<std::string, Entry> entries_;
  std::map<std::string, std::vector<PastRun>> added_;
};

}  // namespace runmeter
