#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace runmeter {

/// An owned descriptor, with the path that its errors name.
class File {
 public:
  File() = default;
  File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
  File& operator=(File&& other) noexcept;
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  /// Closed on exec. A new file is private to its owner.
  static Result<File> open(std::string path, int flags);

  explicit operator bool() const { return descriptor_ >= 0; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Up to `limit` bytes from the current position; none at the end of the file.
  Result<> read_next(std::string& bytes, size_t limit) const;
  [[nodiscard]] Result<> write(std::string_view bytes) const;
  [[nodiscard]] Result<> sync() const;
  Result<> rename_to(std::string path);

 private:
  int descriptor_ = -1;
  std::string path_;
};

struct FileStatus {
  bool regular = false;
  bool directory = false;
  int64_t size = 0;
  dev_t device = 0;
  ino_t inode = 0;
  bool deleted = false;
  int64_t modified_unix_us = 0;
};

std::optional<FileStatus> status_of(const std::string& path);
std::optional<FileStatus> status_of(int descriptor);
inline std::optional<FileStatus> status_of(const File& file) { return status_of(file.descriptor()); }

/// Refuses a file of more than `limit` bytes.
Result<std::string> read_file(const std::string& path, size_t limit = size_t{64} << 20U);
Result<> write_all(int descriptor, std::string_view bytes, std::string_view name);
enum class Listing : uint8_t { all, folders };
Result<std::vector<std::string>> list_directory(const std::string& path, Listing listing = Listing::all);
/// With its missing parents, all private to their owner.
Result<> make_directory(const std::string& path);
/// Absolute, with the links of its existing part followed.
std::string resolve_path(const std::string& path);
std::string working_directory();

}  // namespace runmeter
