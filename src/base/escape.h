#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace runmeter {

/// Valid UTF-8 that cannot steer a terminal: control characters, direction overrides and bad bytes become U+FFFD.
std::string printable(std::string_view text);
/// Printable text that Markdown shows literally, in a table cell too.
std::string escape_markdown(std::string_view text);
std::string escape_html(std::string_view text);
/// One cell of a CSV file. A spreadsheet takes it for text even if it starts like a formula.
std::string escape_csv(std::string_view text);
/// Takes off the apostrophe that guards such a cell.
std::string_view unguard_cell(std::string_view cell);

/// Terminal columns that printable text occupies.
size_t display_width(std::string_view text);
/// Printable text cut to `width` columns, ending in an ellipsis if anything was cut.
std::string clip(std::string_view text, size_t width);
/// Printable text broken at spaces into lines of at most `width` columns.
std::vector<std::string> wrap(std::string_view text, size_t width);

}  // namespace runmeter
