#pragma once

#include <string_view>

#include "model/run.h"
#include "store/ledger.h"

namespace runmeter {

/// Folds a recording's pieces, and `piece` after them, into its head and parts. `new_head` is that of a piece that
/// tells everything anew. Unless the recording is `complete`, samples too few for a part stay behind as one piece.
void pack(Ledger& ledger, int64_t recording, std::string_view piece, const Run* new_head, bool complete);

}  // namespace runmeter
