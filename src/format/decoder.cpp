#include "format/decoder.h"

#include <algorithm>

#include "base/format.h"
#include "format/sample_codec.h"
#include "format/schema.h"

namespace runmeter {
namespace {

/// Over a century of microseconds, and far enough from 2^63 that sums of times cannot overflow.
constexpr int64_t kLargestTimeOrNumber = int64_t{1} << 52U;

template <class T>
void append_within(std::vector<T>& list, size_t limit, std::string_view payload) {
  require(list.size() < limit);
  list.push_back(decode_message<T>(payload));
}

}  // namespace

Result<> Decoder::feed(std::string_view bytes) {
  pending_ += bytes;
  if (!past_header_) {
    if (auto header = read_file_header(); !header || !past_header_) return header;
  }
  std::string_view rest = pending_;
  for (auto piece = next_piece(rest); piece.status != Piece::Status::incomplete; piece = next_piece(rest)) {
    rest.remove_prefix(piece.size);
    const bool read = piece.status == Piece::Status::record && decodes([&] { read_record(piece.type, piece.payload); });
    if (!read) run_.damage.skipped_bytes += static_cast<int64_t>(piece.size);
  }
  pending_.erase(0, pending_.size() - rest.size());
  flush_frames();
  return {};
}

Result<> Decoder::finish() {
  if (!past_header_) {
    if (pending_.empty()) return fail("the file is empty");
    const bool begins_like_one = kMagic.starts_with(std::string_view(pending_).substr(0, kMagic.size()));
    return fail(begins_like_one ? "the recording is cut short inside its header" : "not a runmeter recording");
  }
  if (pending_.empty()) return {};
  if (run_.ending) {
    run_.damage.skipped_bytes += std::ssize(pending_);
  } else {
    run_.damage.cut_short = true;
  }
  pending_.clear();
  return {};
}

Result<> Decoder::read_file_header() {
  if (pending_.size() < kFileHeaderSize) return {};
  const bool has_magic = pending_.starts_with(kMagic);
  const auto version = version_in(pending_);
  if (has_magic && version > kFormatVersion) {
    return fail(format("written by a newer runmeter (format version {}; this one reads up to {}). Upgrade to open it",
                       version, kFormatVersion));
  }
  if (!has_magic || version == 0) {
    // A whole record behind the header shows that only the header was damaged.
    const auto first = next_piece(std::string_view(pending_).substr(kFileHeaderSize));
    if (first.status == Piece::Status::incomplete) return {};
    if (first.status == Piece::Status::damaged) return fail("not a runmeter recording");
    run_.damage.skipped_bytes += kFileHeaderSize;
  }
  pending_.erase(0, kFileHeaderSize);
  past_header_ = true;
  return {};
}

void Decoder::read_record(RecordType type, std::string_view payload) {
  switch (type) {
    case RecordType::frame:
      if (!on_block_) return;
      decode_frame(payload, frame_);
      if (!accept_samples(frame_.number, {&frame_.time_us, 1})) return;
      if (frame_.number != frames_.next_number() || frames_.rows() == Block::kUsualRows) flush_frames();
      frames_.append(frame_);
      return;
    case RecordType::block:
      if (!on_block_) return;
      decode_block(payload, block_);
      if (!accept_samples(block_.first_number, block_.times_us)) return;
      flush_frames();
      on_block_(run_, block_);
      return;
    case RecordType::identity:
      run_.identity = decode_message<Identity>(payload);
      return;
    case RecordType::machine:
      run_.machine = decode_message<Machine>(payload);
      return;
    case RecordType::series:
      read_series(payload);
      return;
    case RecordType::programs:
      read_programs(payload);
      return;
    case RecordType::caveat:
      append_within(run_.caveats, Run::kMaxCaveats, payload);
      return;
    case RecordType::event:
      append_within(run_.events, Run::kMaxEvents, payload);
      return;
    case RecordType::ending:
      run_.ending = decode_message<Ending>(payload);
      return;
    case RecordType::digest:
      run_.digest = decode_message<Digest>(payload);
      return;
    case RecordType::gpus:
      run_.gpus = decode_message<GpusRecord>(payload).devices;
      run_.gpus.resize(std::min(run_.gpus.size(), kMaxGpuDevices));
      return;
    case RecordType::pruned:
      read_pruned(payload);
      return;
    case RecordType::phase_mark:
      append_within(run_.phase_marks, 2 * kMaxPhases, payload);
      return;
    case RecordType::unrecorded_phases:
      run_.unrecorded_phases = decode_message<CountRecord>(payload).count;
      return;
    case RecordType::caches:
      run_.caches = decode_message<CachesRecord>(payload).caches;
      run_.caches.resize(std::min(run_.caches.size(), kMaxCaches));
      return;
    case RecordType::of_helper:
    case RecordType::past_run:
      return;
  }
  // Other types are additions that need no new format version.
}

void Decoder::read_series(std::string_view payload) {
  auto record = decode_message<SeriesRecord>(payload);
  const auto index = static_cast<size_t>(record.index);
  require(index < Run::kMaxSeries);
  run_.series.resize(std::max(run_.series.size(), index + 1));
  run_.series[index] = std::move(record.series);
}

void Decoder::read_programs(std::string_view payload) {
  auto record = decode_message<ProgramsRecord>(payload);
  if (record.whole_table) run_.programs.clear();
  for (auto& program : record.programs) {
    const auto known = std::ranges::find(run_.programs, program.name, &Program::name);
    if (known != run_.programs.end()) {
      *known = std::move(program);
    } else {
      require(run_.programs.size() < Run::kMaxPrograms);
      run_.programs.push_back(std::move(program));
    }
  }
}

void Decoder::read_pruned(std::string_view payload) {
  const auto earlier = decode_message<Damage>(payload);
  require(earlier.skipped_bytes < kLargestTimeOrNumber && earlier.missing_samples < kLargestTimeOrNumber);
  run_.damage = {.skipped_bytes = std::max(run_.damage.skipped_bytes, earlier.skipped_bytes),
                 .missing_samples = earlier.missing_samples,
                 .cut_short = earlier.cut_short};
  run_.pruned = true;
}

bool Decoder::accept_samples(int64_t first_number, std::span<const int64_t> times_us) {
  require(first_number >= 0 && first_number < kLargestTimeOrNumber);
  if (first_number < next_number_) return false;
  require(times_us.front() >= last_time_us_ && times_us.back() < kLargestTimeOrNumber &&
          std::ranges::is_sorted(times_us));
  run_.damage.missing_samples += first_number - next_number_;
  next_number_ = first_number + std::ssize(times_us);
  last_time_us_ = times_us.back();
  return true;
}

void Decoder::flush_frames() {
  if (frames_.rows() > 0) on_block_(run_, frames_);
  frames_.clear();
}

}  // namespace runmeter
