#include "render/screen.h"

#include <algorithm>
#include <array>

#include "base/escape.h"

namespace runmeter {
namespace {

constexpr size_t kGap = 2;

std::vector<size_t> column_widths(const std::vector<Row>& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], display_width(row[column].text));
    }
  }
  return widths;
}

}  // namespace

void Screen::paint(std::string_view text, Ink ink) {
  constexpr std::array kCodes = {"", "\x1b[1m", "\x1b[2m", "\x1b[36m", "\x1b[1;31m"};
  const bool colored = style_.color && ink != Ink::plain;
  if (colored) out_ += kCodes.at(static_cast<size_t>(ink));
  out_ += text;
  if (colored) out_ += "\x1b[0m";
}

void Screen::paragraph(std::string_view text, Ink ink, size_t indent, size_t hanging) {
  size_t margin = indent;
  for (const auto& line : wrap(printable(text), style_.width - std::min(style_.width, indent + hanging))) {
    out_.append(margin, ' ');
    paint(line, ink);
    out_ += '\n';
    margin = indent + hanging;
  }
}

size_t Screen::table_width(const std::vector<Row>& rows, size_t indent) {
  size_t total = 0;
  for (const size_t width : column_widths(rows)) total += width > 0 ? width + kGap : 0;
  return indent + total - std::min(total, kGap);
}

void Screen::table(std::vector<Row> rows, const std::vector<Align>& alignments, size_t indent) {
  for (auto& row : rows) {
    for (auto& cell : row) cell.text = printable(cell.text);
  }
  const auto widths = column_widths(rows);
  for (const auto& row : rows) {
    size_t column_start = indent;
    size_t cursor = 0;
    for (size_t column = 0; column < row.size(); ++column) {
      if (widths[column] == 0) continue;
      const size_t slack = widths[column] - display_width(row[column].text);
      const size_t start = column_start + (alignments.at(column) == Align::right ? slack : 0);
      column_start += widths[column] + kGap;
      if (row[column].text.empty() || start >= style_.width) continue;
      const auto text = clip(row[column].text, style_.width - start);
      out_.append(start - cursor, ' ');
      paint(text, row[column].ink);
      cursor = start + display_width(text);
    }
    out_ += '\n';
  }
}

}  // namespace runmeter
