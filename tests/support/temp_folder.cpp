#include "support/temp_folder.h"

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "os/file.h"

namespace runmeter {

namespace fs = std::filesystem;

TempFolder::TempFolder(std::string_view parent)
    : path_((parent.empty() ? fs::temp_directory_path() : fs::path(parent)) / "runmeter-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempFolder::operator/(std::string_view name) const {
  return path_ + (name.starts_with('/') ? "" : "/") + std::string(name);
}

void TempFolder::write(std::string_view name, std::string_view text) const {
  fs::create_directories(fs::path(*this / name).parent_path());
  // Truncating to nothing first would make ext4 flush the file when it is closed.
  if (!File::open(*this / name, O_WRONLY | O_CREAT).value().write(text)) throw std::runtime_error("cannot write");
  fs::resize_file(*this / name, text.size());
}

void TempFolder::link(std::string_view name, const std::string& target) const {
  fs::create_directories(fs::path(*this / name).parent_path());
  fs::create_symlink(target, *this / name);
}

void TempFolder::remove(std::string_view name) const { fs::remove_all(*this / name); }

std::string TempFolder::read(std::string_view name) const { return read_file(*this / name).value_or(""); }

}  // namespace runmeter
