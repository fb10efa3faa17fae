#pragma once

#include <string>

#include "import/import.h"

namespace runmeter {

/// A file, or for "-" standard input.
Result<std::string> read_input(const std::string& path);
/// Names runs after the file where it does not name them. Errors name the file.
Result<Imported> import_text(const std::string& path, std::string_view text, ImportOptions options);

}  // namespace runmeter
