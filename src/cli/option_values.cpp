#include "cli/option_values.h"

#include <unistd.h>

#include <algorithm>

#include <climits>

#include "base/format.h"
#include "base/scan.h"
#include "os/file.h"

namespace runmeter {

Result<std::string> parse_text(const std::string& text) {
  constexpr size_t kLongestText = 1024;
  if (text.empty() || text.size() > kLongestText) return fail(format("must be 1 to {} bytes long", kLongestText));
  return text;
}

Result<int64_t> parse_positive(const std::string& text) {
  const auto count = parse_count(text).value_or(0);
  if (count == 0 || count > INT_MAX) return fail(format("'{}' is not a whole number above 0", text));
  return count;
}

Result<std::string> parse_output(const std::string& path) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    const auto open = status_of(stream);
    const auto named = open && open->regular ? status_of(path) : std::nullopt;
    if (open && named && named->device == open->device && named->inode == open->inode) {
      return fail(format("{} is also where the command's output goes", path));
    }
  }
  return parse_text(path);
}

Result<Label> parse_label(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) return fail(format("'{}' is not KEY=VALUE", text));
  return parse_text(text).map([&](auto&&) { return Label{text.substr(0, equals), text.substr(equals + 1)}; });
}

Result<Label> parse_mapping(const std::string& text) {
  const size_t equals = text.rfind('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == text.size())
    return fail(format("'{}' is not COLUMN=KEY", text));
  return Label{text.substr(0, equals), text.substr(equals + 1)};
}

Result<double> parse_amount(const std::string& text) {
  const auto number = parse_number(text).value_or(-1);
  return number >= 0 ? Result<double>(number) : fail(format("'{}' is not a number from 0 up", text));
}

Result<const SnippetFormat*> parse_snippet_format(const std::string& text) {
  const auto& formats = snippet_formats();
  const auto* found = std::ranges::find(formats, to_lower(text == "k8s" ? "kubernetes" : text), &SnippetFormat::key);
  if (found == formats.end())
    return fail(format("'{}' is none of slurm, kubernetes, metaflow, nextflow and runs-on", text));
  return found;
}

Result<const ExportFormat*> parse_export_format(const std::string& text) {
  const auto* found = std::ranges::find(kExportFormats, to_lower(text), &ExportFormat::key);
  if (found == kExportFormats.end()) return fail(format("'{}' is none of csv, jsonl, openmetrics and trace", text));
  return found;
}

}  // namespace runmeter
