#include "os/line_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"

namespace runmeter {

Result<LineReader> LineReader::open(const std::string& path, int64_t offset) {
  auto file = File::open(path, O_RDONLY | O_NONBLOCK);
  if (!file) return fail(file.error());
  if (!status_of(*file).value_or(FileStatus{}).regular) return fail(format("{} is not a plain file", path));
  lseek(file->descriptor(), offset, SEEK_SET);
  LineReader reader;
  reader.file_ = std::move(*file);
  return reader;
}

void LineReader::read(const std::function<bool(std::string_view line)>& take) {
  constexpr size_t kPiece = 16 * kKiB;
  for (std::string piece; file_.read_next(piece, kPiece) && !piece.empty();) {
    for (std::string_view rest = piece; !rest.empty();) {
      const bool whole = rest.find('\n') != std::string_view::npos;
      unfinished_ += take_line(rest).substr(0, kPiece - unfinished_.size());
      if (!whole) break;
      const bool more = take(unfinished_);
      unfinished_.clear();
      if (!more) return;
    }
  }
}

}  // namespace runmeter
