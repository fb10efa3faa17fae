#include "os/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>

#include "os/file.h"

namespace runmeter {

Result<MappedFile> MappedFile::open(const std::string& path) {
  const auto file = File::open(path, O_RDONLY);
  if (!file) return fail(file.error());
  MappedFile mapped;
  const auto size = mapped.size_ = static_cast<size_t>(status_of(*file).value_or(FileStatus{}).size);
  if (size == 0) return mapped;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file->descriptor(), 0);
  if (start == MAP_FAILED) return fail_with_code(errno, path);
  mapped.start_ = {static_cast<const char*>(start), [start, size](const char*) { munmap(start, size); }};
  return mapped;
}

}  // namespace runmeter
