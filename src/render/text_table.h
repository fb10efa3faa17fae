#pragma once

#include <string>
#include <vector>

#include "render/screen.h"

namespace runmeter {

/// The first row is the heading. Empty if there is nothing to list. Its text is not yet escaped.
using TextTable = std::vector<std::vector<std::string>>;

/// Without the columns that have only a heading.
TextTable tidy(TextTable table);

/// The first `text_columns` align to the left.
void draw_table(Screen& screen, const TextTable& table, size_t text_columns, size_t indent);
/// After a blank line.
std::string to_markdown(const TextTable& table);
std::string to_markdown_row(const std::vector<std::string>& cells);

}  // namespace runmeter
