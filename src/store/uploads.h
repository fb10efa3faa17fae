#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "fleet/access.h"
#include "store/ledger.h"

namespace runmeter {

inline constexpr int64_t kMostValuesOfPiece = 4'000'000;
inline constexpr size_t kMostSeriesOfUpload = 2048;

/// A piece of a recording, as docs/server/api.md has it.
struct Upload {
  std::string id;
  int64_t from = 0;   // the sample that the sender takes to be the next
  bool last = false;  // its recorder has died
  bool keeps_project = false;
  std::string_view bytes;
};

struct Receipt {
  bool taken = false;  // otherwise `from` was wrong, and nothing has changed
  int64_t next_sample = 0;
  bool complete = false;
  std::string project;
};

/// Throws a Refusal.
Receipt take_upload(Ledger& ledger, const Caller& caller, const Upload& upload);

/// Those that are still running by their own word, and were last heard before that.
void mark_silent_recordings(Ledger& ledger, int64_t before_us);

}  // namespace runmeter
