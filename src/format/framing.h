#pragma once

// A recording is a header and then checksummed records. docs/format.md is the specification.

#include <cstdint>
#include <string>
#include <string_view>

namespace runmeter {

inline constexpr std::string_view kMagic = "\x89RUNMTR\n";
inline constexpr uint32_t kFormatVersion = 1;
inline constexpr size_t kFileHeaderSize = kMagic.size() + 2;
inline constexpr size_t kRecordHeaderSize = 12;
inline constexpr size_t kMaxPayloadSize = (1U << 24U) - 1;

enum class RecordType : uint8_t {
  of_helper = 0,  // only from a helper process
  identity = 1,
  machine = 2,
  series = 3,
  frame = 4,
  block = 5,
  programs = 6,
  caveat = 7,
  event = 8,
  ending = 9,
  digest = 10,
  pruned = 11,
  gpus = 12,
  past_run = 13,  // only in the index of a job's runs
  phase_mark = 14,
  unrecorded_phases = 15,
  caches = 16,
};

void append_file_header(std::string& out);
/// `header` holds at least kFileHeaderSize bytes.
uint32_t version_in(std::string_view header);

void append_record(std::string& out, RecordType type, std::string_view payload);

struct Piece {
  enum class Status : uint8_t { record, damaged, incomplete };

  Status status = Status::incomplete;
  size_t size = 0;  // bytes to step over
  RecordType type{};
  std::string_view payload;
};

/// What `bytes` starts with. Damage reaches to the next place where a record may begin.
Piece next_piece(std::string_view bytes);

}  // namespace runmeter
