#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "os/file.h"

namespace runmeter {

/// A kernel file that is read again and again. It stays open, which makes each read several times cheaper and ties it
/// to one process even if the id is reused.
class PolledFile {
 public:
  PolledFile() = default;
  explicit PolledFile(std::string path) : path_(std::move(path)) {}

  /// The text stays valid until this thread reads another PolledFile.
  Result<std::string_view> read();
  /// Of a file that holds one number.
  std::optional<int64_t> read_count();
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  File file_;
};

/// Where /proc, /sys and /etc are found. Tests put a folder of fixtures in its place.
class Root {
 public:
  Root() = default;
  explicit Root(std::string prefix) : prefix_(std::move(prefix)) {}

  [[nodiscard]] std::string locate(std::string_view path) const { return prefix_ + std::string(path); }
  [[nodiscard]] PolledFile poll(std::string_view path) const { return PolledFile(locate(path)); }
  [[nodiscard]] bool has(std::string_view path) const { return status_of(locate(path)).has_value(); }
  [[nodiscard]] Result<std::string> read(std::string_view path) const { return read_file(locate(path)); }
  /// Trimmed; empty if the file cannot be read.
  [[nodiscard]] std::string read_word(std::string_view path) const;
  [[nodiscard]] std::optional<int64_t> read_count(std::string_view path) const;
  /// Empty if the folder cannot be read.
  [[nodiscard]] std::vector<std::string> list(std::string_view path, Listing listing = Listing::all) const;
  /// Empty if it is no link.
  [[nodiscard]] std::string link_target(std::string_view path) const;

 private:
  std::string prefix_;
};

/// Lets PolledFile hold as many descriptors as the hard limit allows. Children started afterwards would inherit that.
void raise_descriptor_limit();

}  // namespace runmeter
