#pragma once

#include <string>
#include <string_view>

#include "os/file.h"

namespace runmeter {

/// Where a command writes its result: standard output for "-", or else a file that takes its place only when whole.
class OutputFile {
 public:
  /// Refuses to replace a recording.
  static Result<OutputFile> open(const std::string& path);
  OutputFile(OutputFile&&) = default;
  OutputFile& operator=(OutputFile&&) = delete;
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] Result<> write(std::string_view bytes) const;
  Result<> finish();

 private:
  OutputFile(File file, std::string destination) : file_(std::move(file)), destination_(std::move(destination)) {}

  File file_;
  std::string destination_;  // empty if the file is already in its place
};

Result<> write_output(const std::string& path, std::string_view bytes);
/// To the end of a file that others write to as well.
Result<> append_output(const std::string& path, std::string_view bytes);

}  // namespace runmeter
