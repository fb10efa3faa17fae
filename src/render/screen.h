#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace runmeter {

struct ScreenStyle {
  size_t width = 100;
  bool color = false;
};

enum class Ink : uint8_t { plain, bold, faint, accent, alarm };
enum class Align : uint8_t { left, right };

struct Cell {
  std::string text;
  Ink ink = Ink::plain;
};

using Row = std::vector<Cell>;

/// Builds terminal output. All text is made printable, and no line is wider than the style allows.
class Screen {
 public:
  explicit Screen(ScreenStyle style) : style_(style) {}

  /// Wraps, indenting the lines after the first by `hanging` more.
  void paragraph(std::string_view text, Ink ink, size_t indent = 0, size_t hanging = 0);
  /// One column for each alignment, as wide as its widest cell.
  void table(std::vector<Row> rows, const std::vector<Align>& alignments, size_t indent);
  /// Never two in a row.
  void blank_line() { out_ += out_.ends_with("\n\n") ? "" : "\n"; }

  /// Of the widest line that `table` would write if nothing were clipped.
  static size_t table_width(const std::vector<Row>& rows, size_t indent);

  [[nodiscard]] size_t width() const { return style_.width; }
  std::string take() { return std::move(out_); }

 private:
  void paint(std::string_view text, Ink ink);

  ScreenStyle style_;
  std::string out_;
};

}  // namespace runmeter
