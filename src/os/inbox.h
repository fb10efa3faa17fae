#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "os/file.h"

namespace runmeter {

/// A file in memory that other processes append lines to. Unlike a pipe or a socket, it takes a shell's `>>` and can
/// never hold up a writer, whatever has become of us.
class Inbox {
 public:
  /// A last line with no line break.
  enum class Unfinished : uint8_t { leave, take };

  /// If it cannot be made, its path is /dev/null. In a `tidied_folder`, which someone else empties, it is never
  /// removed.
  explicit Inbox(const std::string& name, const std::optional<std::string>& tidied_folder = {});

  [[nodiscard]] bool exists() const { return path_ != "/dev/null"; }
  [[nodiscard]] const std::string& path() const { return path_; }
  /// Apart from making it, so that the command starts while we hold no descriptor.
  void open();
  /// Whole lines that have come since the last call, up to a bound.
  std::string take_lines(Unfinished unfinished);
  /// That were passed over because they came faster than they were taken.
  [[nodiscard]] int64_t skipped_bytes() const { return skipped_bytes_; }
  [[nodiscard]] bool has_more() const { return has_more_; }

  /// Has the kernel send this process one SIGIO, with the code POLL_MSG, at the next write.
  void signal_next_write();
  /// With the files that tools have put beside it. Lines that were written before can still be taken.
  void remove() const;

 private:
  std::string folder_path_;
  std::string path_ = "/dev/null";
  File folder_;
  File file_;
  int64_t offset_ = 0;
  int64_t released_ = 0;
  int64_t skipped_bytes_ = 0;
  bool stays_ = false;
  bool has_more_ = false;
  bool inside_line_ = false;  // of which the start was passed over
};

/// For a writer. It creates nothing, and a failure is no news to the job.
void append_to_inbox(const std::string& path, std::string_view line);

}  // namespace runmeter
