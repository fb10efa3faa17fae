#include "os/inbox.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/format.h"
#include "base/units.h"
#include "os/environment.h"

namespace runmeter {
namespace {

constexpr int64_t kMostAtOnce = 128 * kKiB;
constexpr int64_t kLargestBacklog = 32 * kMiB;

}  // namespace

Inbox::Inbox(const std::string& name, const std::optional<std::string>& tidied_folder) {
  // A job may change its user. Others cannot list the folder, so only whoever is told the file's name can write to it.
  const auto mask = umask(0);
  for (const auto& parent : {tidied_folder.value_or(""), std::string("/dev/shm"), std::string("/tmp")}) {
    const auto folder = format("{}/{}", parent, name);
    if (!parent.starts_with('/') || mkdir(folder.c_str(), 0711) != 0) continue;
    folder_path_ = folder;
    stays_ = parent == tidied_folder;
    if (const auto path = folder_path_ + "/" + random_id(); mknod(path.c_str(), S_IFREG | 0622, 0) == 0) path_ = path;
    break;
  }
  umask(mask);
}

void Inbox::open() {
  if (auto file = File::open(path_, O_RDWR); file && exists()) file_ = std::move(*file);
}

std::string Inbox::take_lines(Unfinished unfinished) {
  const int64_t size = file_ ? status_of(file_).value_or(FileStatus{}).size : 0;
  if (size < offset_) offset_ = released_ = 0;  // Someone wrote with > for >>.
  if (size - offset_ > kLargestBacklog) {
    skipped_bytes_ += size - kMostAtOnce - std::exchange(offset_, size - kMostAtOnce);
    inside_line_ = true;
  }
  has_more_ = size - offset_ > kMostAtOnce;
  std::string text(std::min(size - offset_, kMostAtOnce), '\0');
  if (text.empty() || pread(file_.descriptor(), text.data(), text.size(), offset_) != std::ssize(text)) return {};
  if (unfinished == Unfinished::take && !has_more_ && !text.ends_with('\n')) {
    text += '\n';
    --offset_;
  }
  const size_t whole = text.rfind('\n') + 1;
  if (whole == 0 && has_more_) {
    offset_ += kMostAtOnce;
    skipped_bytes_ += kMostAtOnce;
    inside_line_ = true;
  }
  text.resize(whole);
  offset_ += std::ssize(text);
  if (whole > 0 && std::exchange(inside_line_, false)) text.erase(0, text.find('\n') + 1);
  if (offset_ - released_ >= kMostAtOnce) {
    fallocate(file_.descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, offset_);
    released_ = offset_;
  }
  return text;
}

void Inbox::signal_next_write() {
  // inotify would use up one of the user's few instances, and closing it takes milliseconds.
  if (!file_) return;
  if (!folder_) {
    if (auto folder = File::open(folder_path_, O_RDONLY | O_DIRECTORY)) folder_ = std::move(*folder);
    fcntl(folder_.descriptor(), F_SETSIG, SIGIO);
  }
  fcntl(folder_.descriptor(), F_NOTIFY, DN_MODIFY);
}

void Inbox::remove() const {
  if (folder_path_.empty() || stays_) return;
  if (exists()) unlink(path_.c_str());
  if (rmdir(folder_path_.c_str()) == 0) return;
  for (const auto& name : list_directory(folder_path_).value_or(std::vector<std::string>{}))
    unlink(format("{}/{}", folder_path_, name).c_str());
  rmdir(folder_path_.c_str());
}

void append_to_inbox(const std::string& path, std::string_view line) {
  if (const auto file = File::open(path, O_WRONLY | O_APPEND | O_NONBLOCK)) static_cast<void>(file->write(line));
}

}  // namespace runmeter
