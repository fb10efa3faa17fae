#include "os/root.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>

#include <climits>

#include "base/scan.h"

namespace runmeter {
namespace {

/// The kernel ends a read early only at the end of the file or where the next line would not fit its page.
constexpr ssize_t kSurelyLastRead = 2048;
constexpr rlim_t kSpareDescriptors = 32;
/// Each open /proc file pins a page of kernel memory.
constexpr rlim_t kMostDescriptors = 16384;

std::atomic<rlim_t>& descriptor_limit() {
  static std::atomic<rlim_t> limit = 256;
  return limit;
}

}  // namespace

Result<std::string_view> PolledFile::read() {
  File passing;
  if (!file_) {
    auto opened = File::open(path_, O_RDONLY);
    if (!opened) return fail(opened.error());
    const bool keep = opened->descriptor() + kSpareDescriptors < descriptor_limit();
    (keep ? file_ : passing) = std::move(*opened);
  }
  const int descriptor = (file_ ? file_ : passing).descriptor();
  static thread_local std::string buffer;
  size_t size = 0;
  for (ssize_t count = kSurelyLastRead; count >= kSurelyLastRead; size += count) {
    if (buffer.size() < size + (2 * kSurelyLastRead)) buffer.resize(2 * (size + kSurelyLastRead));
    count = pread(descriptor, &buffer[size], buffer.size() - size, static_cast<off_t>(size));
    if (count < 0) return fail_with_code(errno, path_);
  }
  return std::string_view(buffer).substr(0, size);
}

std::optional<int64_t> PolledFile::read_count() { return parse_count(trim(read().value_or(""))); }

std::string Root::read_word(std::string_view path) const { return std::string(trim(poll(path).read().value_or(""))); }

std::optional<int64_t> Root::read_count(std::string_view path) const { return poll(path).read_count(); }

std::vector<std::string> Root::list(std::string_view path, Listing listing) const {
  return list_directory(locate(path), listing).value_or(std::vector<std::string>{});
}

std::string Root::link_target(std::string_view path) const {
  std::array<char, PATH_MAX> target{};
  const ssize_t size = readlink(locate(path).c_str(), target.data(), target.size());
  return {target.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  const rlim_t before = limit.rlim_cur;
  limit.rlim_cur = std::min(limit.rlim_max, kMostDescriptors);
  descriptor_limit() = setrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : before;
}

}  // namespace runmeter
