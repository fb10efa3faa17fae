#pragma once

// For each job's name, a file of its runs' figures, so that advice need not open their recordings. It is only ever
// appended to, and can be made again from the recordings.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/report.h"
#include "history/history.h"

namespace runmeter {

/// Nothing if the user has deleted it.
std::optional<std::string> find_recording(const History& history, const PastRun& run);

/// A later entry for a run replaces an earlier one. A failure is no news: the recording has the same figures.
void index_run(const History& history, std::string_view name, const PastRun& run);
/// For runs that may be older than those already there.
void index_runs(const History& history, std::string_view name, const std::vector<PastRun>& runs);
/// Indexes every recording, unless that has been done for this history.
void complete_index(const History& history);
void mark_index(const History& history, bool complete);

/// The runs of the same name and project that ended before this one, as many as sizing uses, oldest first.
std::vector<PastRun> find_runs_before(const History& history, const Report& report,
                                      const std::optional<std::string>& branch = {});
/// The recording of the job's last run that has ended.
std::optional<std::string> find_last_ended(const History& history, std::string_view name,
                                           const std::optional<std::string>& project);

}  // namespace runmeter
