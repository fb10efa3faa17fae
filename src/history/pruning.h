#pragma once

#include <cstdint>

#include "history/history.h"
#include "os/clock.h"

namespace runmeter {

/// Adds to the tally of the space that the history's full recordings take. Returns the tally, or nothing if there is
/// none yet. The tally only says when to count for real, so it may drift.
std::optional<int64_t> add_to_tally(const History& history, int64_t bytes);

/// Counts the space for real and, if that is over `limit_bytes`, replaces the oldest finished recordings with their
/// summaries, sparing `current_id`. Returns how many. It stops after a moment and leaves the rest to the next run.
int64_t prune(const History& history, int64_t limit_bytes, std::string_view current_id, const Clock& clock);

/// What a file of this size takes on disk, near enough.
constexpr int64_t space_for(int64_t size) { return (size + 4095) / 4096 * 4096; }

}  // namespace runmeter
