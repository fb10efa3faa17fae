#include "render/text_table.h"

#include <algorithm>

#include "base/escape.h"
#include "base/format.h"

namespace runmeter {

TextTable tidy(TextTable table) {
  if (table.size() < 2) return {};
  for (size_t column = table.front().size(); column-- > 0;) {
    if (std::any_of(table.begin() + 1, table.end(), [&](const auto& row) { return !row[column].empty(); })) continue;
    for (auto& row : table) row.erase(row.begin() + static_cast<ptrdiff_t>(column));
  }
  return table;
}

void draw_table(Screen& screen, const TextTable& table, size_t text_columns, size_t indent) {
  if (table.empty()) return;
  std::vector<Row> rows;
  for (const auto& cells : table) {
    auto& row = rows.emplace_back();
    for (const auto& cell : cells) row.push_back({cell, rows.size() == 1 ? Ink::faint : Ink::plain});
  }
  std::vector alignments(table.front().size(), Align::right);
  std::fill_n(alignments.begin(), std::min(text_columns, alignments.size()), Align::left);
  screen.table(std::move(rows), alignments, indent);
}

std::string to_markdown_row(const std::vector<std::string>& cells) {
  std::string line = "|";
  for (const auto& cell : cells) line += format(" {} |", escape_markdown(cell));
  return line + '\n';
}

std::string to_markdown(const TextTable& table) {
  std::string out;
  for (const auto& row : table) {
    out += to_markdown_row(row);
    if (&row != table.data()) continue;
    for (size_t column = 0; column < row.size(); ++column) out += column == 0 ? "|---" : "|--:";
    out += "|\n";
  }
  return out.empty() ? out : '\n' + out;
}

}  // namespace runmeter
