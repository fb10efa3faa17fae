#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "os/file.h"

namespace runmeter {

/// Reads a file that grows, line by line, in bounded memory.
class LineReader {
 public:
  static Result<LineReader> open(const std::string& path, int64_t offset = 0);

  [[nodiscard]] int descriptor() const { return file_.descriptor(); }
  /// Each whole line that has come since the last call, until `take` returns false. Longer lines are cut at 16 KiB.
  void read(const std::function<bool(std::string_view line)>& take);

 private:
  File file_;
  std::string unfinished_;
};

}  // namespace runmeter
