#pragma once

// What the text of an option must be. A failure completes a sentence that starts with the option's name.

#include <string>

#include "base/result.h"
#include "exports/exporter.h"
#include "render/snippets.h"

namespace runmeter {

Result<std::string> parse_text(const std::string& text);
Result<int64_t> parse_positive(const std::string& text);
Result<std::string> parse_output(const std::string& path);
Result<Label> parse_label(const std::string& text);
Result<Label> parse_mapping(const std::string& text);
Result<double> parse_amount(const std::string& text);
Result<const SnippetFormat*> parse_snippet_format(const std::string& text);
Result<const ExportFormat*> parse_export_format(const std::string& text);

}  // namespace runmeter
