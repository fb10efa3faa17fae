#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "format/encoder.h"
#include "os/file.h"

namespace runmeter {

inline constexpr std::string_view kPackingSuffix = ".packing";

/// Writes one recording. Each sample goes to the live file at once, as a frame. Each full block goes to a packed twin
/// beside it, which replaces the live file by a rename: at the end, and whenever the frames outweigh it by far. So
/// neither file is ever changed in place, and ending a week's run takes no longer than ending an hour's.
class RecordingWriter {
 public:
  /// Replaces an earlier recording at `path`, but no other file.
  static Result<std::unique_ptr<RecordingWriter>> create(const std::string& path);
  explicit RecordingWriter(File live) : path_(live.path()), live_(std::move(live)) {}
  RecordingWriter(const RecordingWriter&) = delete;
  RecordingWriter& operator=(const RecordingWriter&) = delete;
  ~RecordingWriter() { abandon_packing(); }

  Result<> add_sample(const Run& run, const Sample& sample);
  /// `block` holds the samples since the previous block. If packing fails, the live file simply stays.
  void add_block(const Run& run, const Block& block);
  /// `run` has its ending and digest. `rest` holds the samples since the last block.
  Result<> finish(const Run& run, const Block& rest);

  /// As by the job's own `make clean`.
  [[nodiscard]] bool was_deleted() const { return status_of(live_).value_or(FileStatus{}).deleted; }
  Result<> copy_to(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int64_t size() const { return live_size_; }

 private:
  Result<> append_live(const std::string& bytes);
  Result<> append_packed(const Run& run, const Block& block);
  Result<> open_twin();
  Result<> copy_start(int64_t size, const File& destination);
  Result<> promote_twin();
  void abandon_packing();

  std::string path_;
  File live_;
  File twin_;
  Encoder live_encoder_;
  Encoder twin_encoder_;
  int64_t live_size_ = 0;
  int64_t packed_size_ = 0;  // of the twin, or of the start of the live file while there is no twin
  bool packing_ = true;
  std::string bytes_;
};

/// A whole recording. It replaces an earlier one at `path`, but no other file.
Result<> write_recording(const std::string& path, std::string_view bytes);

/// Puts `bytes` at `path` in one step. With `durable`, they are on disk before what was there is gone.
Result<> replace_file(const std::string& path, std::string_view bytes, bool durable);

}  // namespace runmeter
