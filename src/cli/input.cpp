#include "cli/input.h"

#include "base/format.h"
#include "base/scan.h"
#include "config/settings.h"
#include "os/file.h"
#include "record/naming.h"

namespace runmeter {

Result<std::string> read_input(const std::string& path) {
  return read_file(path == "-" ? "/dev/stdin" : path, kLargestImport);
}

Result<Imported> import_text(const std::string& path, std::string_view text, ImportOptions options) {
  const auto file = base_name(path);
  if (options.default_name.empty())
    options.default_name = path == "-" ? "imported" : file.substr(0, std::max<size_t>(1, file.rfind('.')));
  options.default_project = load_settings().value_or(Settings{}).project.value_or(default_project(working_directory()));
  return import_table(text, options).map_error([&](const Error& error) {
    return Error{format("{}: {}", path, error.message)};
  });
}

}  // namespace runmeter
