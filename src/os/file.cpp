#include "os/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "base/format.h"
#include "base/units.h"

namespace runmeter {
namespace {

FileStatus to_status(const struct stat& info) {
  return {.regular = S_ISREG(info.st_mode),
          .directory = S_ISDIR(info.st_mode),
          .size = info.st_size,
          .device = info.st_dev,
          .inode = info.st_ino,
          .deleted = info.st_nlink == 0,
          .modified_unix_us = (info.st_mtim.tv_sec * 1'000'000) + (info.st_mtim.tv_nsec / 1000)};
}

}  // namespace

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

Result<File> File::open(std::string path, int flags) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0600);
  if (descriptor < 0) return fail_with_code(errno, path);
  return File(descriptor, std::move(path));
}

Result<> File::read_next(std::string& bytes, size_t limit) const {
  bytes.resize(limit);
  const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_, bytes.data(), limit));
  if (count < 0) return fail_with_code(errno, path_);
  bytes.resize(count);
  return {};
}

Result<> File::write(std::string_view bytes) const { return write_all(descriptor_, bytes, path_); }

Result<> File::sync() const {
  if (fdatasync(descriptor_) != 0) return fail_with_code(errno, path_);
  return {};
}

Result<> File::rename_to(std::string path) {
  if (std::rename(path_.c_str(), path.c_str()) != 0) return fail_with_code(errno, path);
  path_ = std::move(path);
  return {};
}

std::optional<FileStatus> status_of(const std::string& path) {
  struct stat info{};
  return stat(path.c_str(), &info) == 0 ? std::optional(to_status(info)) : std::nullopt;
}

std::optional<FileStatus> status_of(int descriptor) {
  struct stat info{};
  return fstat(descriptor, &info) == 0 ? std::optional(to_status(info)) : std::nullopt;
}

Result<std::string> read_file(const std::string& path, size_t limit) {
  const auto file = File::open(path, O_RDONLY);
  if (!file) return fail(file.error());
  std::string text;
  std::string chunk;
  while (text.size() <= limit) {
    if (const auto read = file->read_next(chunk, std::clamp<size_t>(text.size(), 4 * kKiB, kMiB)); !read)
      return fail(read.error());
    if (chunk.empty()) return text;
    text += chunk;
  }
  return fail(format("{}: larger than the limit of {}", path, format_bytes(static_cast<double>(limit))));
}

Result<> write_all(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (count < 0) return fail_with_code(errno, name);
    bytes.remove_prefix(count);
  }
  return {};
}

Result<std::vector<std::string>> list_directory(const std::string& path, Listing listing) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(path.c_str()), closedir);
  if (!directory) return fail_with_code(errno, path);
  std::vector<std::string> names;
  while (const dirent* entry = readdir(directory.get())) {
    const std::string_view name = static_cast<const char*>(entry->d_name);
    if (listing == Listing::folders && entry->d_type != DT_DIR) continue;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

Result<> make_directory(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const auto part = path.substr(0, end);
    if (!status_of(part) && mkdir(part.c_str(), 0700) != 0 && errno != EEXIST) return fail_with_code(errno, part);
  }
  return {};
}

std::string resolve_path(const std::string& path) {
  std::error_code error;
  const auto resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : resolved.string();
}

std::string working_directory() {
  std::array<char, PATH_MAX> path{};
  return getcwd(path.data(), path.size()) != nullptr ? path.data() : "";
}

}  // namespace runmeter
