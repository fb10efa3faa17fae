#include "cli/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/format.h"
#include "history/recording_reader.h"
#include "os/environment.h"

namespace runmeter {

Result<OutputFile> OutputFile::open(const std::string& path) {
  if (path == "-") return OutputFile(File(), "");
  const auto status = status_of(path);
  // A pipe or a device, such as /dev/stdout.
  if ((status && !status->regular) || path.starts_with("/dev/std"))
    return File::open(path, O_WRONLY | O_APPEND).map([](File file) { return OutputFile(std::move(file), ""); });
  if (status && status->size > 0 && read_identity(path))
    return fail(format("{} is a recording, which this would replace", path));
  const auto destination = resolve_path(path);
  auto file = File::open(format("{}.{}.part", destination, random_id().substr(0, 6)), O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return fail_with_code(file.error().code, path);
  return OutputFile(std::move(*file), destination);
}

OutputFile::~OutputFile() {
  if (file_ && !destination_.empty()) unlink(file_.path().c_str());
}

Result<> OutputFile::write(std::string_view bytes) const {
  return file_ ? file_.write(bytes) : write_all(STDOUT_FILENO, bytes, "standard output");
}

Result<> OutputFile::finish() {
  if (destination_.empty()) return {};
  return file_.rename_to(destination_).map([&] { destination_.clear(); });
}

Result<> write_output(const std::string& path, std::string_view bytes) {
  auto output = OutputFile::open(path);
  if (!output) return fail(output.error());
  return output->write(bytes).and_then([&] { return output->finish(); });
}

Result<> append_output(const std::string& path, std::string_view bytes) {
  if (path == "-") return write_output(path, bytes);
  return File::open(path, O_WRONLY | O_CREAT | O_APPEND).and_then([&](const File& file) { return file.write(bytes); });
}

}  // namespace runmeter
