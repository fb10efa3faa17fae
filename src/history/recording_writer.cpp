#include "history/recording_writer.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/format.h"
#include "base/units.h"
#include "history/recording_reader.h"

namespace runmeter {
namespace {

constexpr std::string_view kDiscard = "/dev/null";

/// Growing by a factor keeps the copying in proportion to the size.
bool frames_outweigh(int64_t live_size, int64_t packed_size) { return live_size > (2 * packed_size) + kMiB; }

Result<> check_replaceable(const std::string& path, const FileStatus& status) {
  if (!status.regular) return fail(format("{} is not a regular file", path));
  if (status.size > 0 && !read_identity(path)) return fail(format("{} exists and is not a recording", path));
  const auto file = File::open(path, O_RDONLY);
  if (file && is_being_written(*file)) return fail(format("{} is being written by another run", path));
  return {};
}

}  // namespace

Result<std::unique_ptr<RecordingWriter>> RecordingWriter::create(const std::string& path) {
  auto file = File::open(path, O_RDWR | O_CREAT | O_EXCL);
  if (const auto status = file ? std::nullopt : status_of(path); status && path != kDiscard) {
    if (const auto replaceable = check_replaceable(path, *status); !replaceable) return fail(replaceable.error());
    file = File::open(resolve_path(path), O_RDWR | O_TRUNC);
    if (file) fchmod(file->descriptor(), 0600);
  } else if (!file && file.error().code == EEXIST) {
    file = File::open(resolve_path(path), O_RDWR | O_CREAT);
  }
  if (!file) return fail(file.error());
  auto writer = std::make_unique<RecordingWriter>(std::move(*file));
  writer->packing_ = writer->path_ != kDiscard;
  if (writer->packing_) flock(writer->live_.descriptor(), LOCK_EX);
  return writer;
}

Result<> RecordingWriter::add_sample(const Run& run, const Sample& sample) {
  bytes_.clear();
  live_encoder_.append_news(bytes_, run);
  Encoder::append_frame(bytes_, sample);
  return append_live(bytes_);
}

void RecordingWriter::add_block(const Run& run, const Block& block) {
  if (!packing_) return;
  auto packed = append_packed(run, block);
  if (packed && frames_outweigh(live_size_, packed_size_)) packed = promote_twin();
  if (!packed) abandon_packing();
}

Result<> RecordingWriter::finish(const Run& run, const Block& rest) {
  // A run shorter than a block is left as it is: packing would mean waiting for the disk to save a few KiB.
  const bool long_run = rest.first_number > 0 || rest.rows() == 0;
  bytes_.clear();
  live_encoder_.append_news(bytes_, run);
  Encoder::append_close(bytes_, run, long_run);
  auto finished = append_live(bytes_);
  if (!long_run || !packing_ || !finished) return finished;
  if (!append_packed(run, rest).and_then([&] { return promote_twin(); })) abandon_packing();
  return {};
}

Result<> RecordingWriter::append_live(const std::string& bytes) {
  live_size_ += std::ssize(bytes);
  return live_.write(bytes);
}

Result<> RecordingWriter::append_packed(const Run& run, const Block& block) {
  if (!twin_) {
    if (auto opened = open_twin(); !opened) return opened;
  }
  bytes_.clear();
  twin_encoder_.append_news(bytes_, run);
  Encoder::append_block(bytes_, block);
  if (run.ending) Encoder::append_close(bytes_, run, true);
  packed_size_ += std::ssize(bytes_);
  return twin_.write(bytes_);
}

Result<> RecordingWriter::open_twin() {
  const auto twin_path = path_ + std::string(kPackingSuffix);
  unlink(twin_path.c_str());
  auto twin = File::open(twin_path, O_RDWR | O_CREAT | O_EXCL);
  if (!twin) return fail(twin.error());
  twin_ = std::move(*twin);
  flock(twin_.descriptor(), LOCK_EX);
  // After a promotion, the live file starts with all that was packed so far.
  return copy_start(packed_size_, twin_);
}

Result<> RecordingWriter::copy_to(const std::string& path) {
  unlink(path.c_str());
  return File::open(path, O_WRONLY | O_CREAT | O_EXCL).and_then([&](const File& copy) {
    return copy_start(live_size_, copy);
  });
}

Result<> RecordingWriter::copy_start(int64_t size, const File& destination) {
  for (off_t copied = 0; copied < size; copied += std::ssize(bytes_)) {
    bytes_.resize(std::min(size - copied, 32 * kKiB));
    if (pread(live_.descriptor(), bytes_.data(), bytes_.size(), copied) != std::ssize(bytes_)) {
      return fail_with_code(errno, path_);
    }
    if (auto written = destination.write(bytes_); !written) return written;
  }
  return {};
}

Result<> RecordingWriter::promote_twin() {
  if (auto renamed = twin_.sync().and_then([&] { return twin_.rename_to(path_); }); !renamed) return renamed;
  live_ = std::exchange(twin_, File());
  live_encoder_ = twin_encoder_;
  live_size_ = packed_size_;
  return {};
}

void RecordingWriter::abandon_packing() {
  if (twin_) unlink(twin_.path().c_str());
  twin_ = File();
  packing_ = false;
}

Result<> write_recording(const std::string& path, std::string_view bytes) {
  if (path == kDiscard) return {};
  const auto status = status_of(path);
  return (status ? check_replaceable(path, *status) : Result<>()).and_then([&] {
    return replace_file(resolve_path(path), bytes, true);
  });
}

Result<> replace_file(const std::string& path, std::string_view bytes, bool durable) {
  auto file = File::open(path + std::string(kPackingSuffix), O_WRONLY | O_CREAT | O_TRUNC);
  if (!file) return fail(file.error());
  flock(file->descriptor(), LOCK_EX);
  auto done = file->write(bytes);
  if (done && durable) done = file->sync();
  if (done) done = file->rename_to(path);
  if (!done) unlink(file->path().c_str());
  return done;
}

}  // namespace runmeter
