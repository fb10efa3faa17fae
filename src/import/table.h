#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace runmeter {

inline constexpr size_t kLargestImport = size_t{256} << 20U;

/// A header's name as it is compared: "Peak RSS-bytes" becomes "peak_rss_bytes".
std::string plain_name(std::string_view name);

/// The cells of a delimited text, however it was saved: with any usual separator, a title, comments or empty rows.
class Table {
 public:
  /// The header is the first line that has one of `key_columns`, a list of plain names separated by spaces. `expected`
  /// tells the user what that is.
  static Result<Table> read(std::string_view text, std::string_view key_columns, std::string_view expected);

  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
  /// The first of `names`, plain and separated by spaces, that the header has.
  [[nodiscard]] std::optional<size_t> column(std::string_view names) const;
  [[nodiscard]] size_t rows() const { return rows_.size(); }
  [[nodiscard]] size_t line_of(size_t row) const { return row < rows() ? rows_[row].line : 0; }
  /// Trimmed. Empty where there is none.
  [[nodiscard]] std::string_view cell(size_t row, size_t column) const;
  [[nodiscard]] char separator() const { return separator_; }

 private:
  struct RowStart {
    uint32_t first_cell = 0;
    uint32_t cells = 0;
    uint32_t line = 0;
  };

  Result<> read_quoted(std::string_view text, size_t line);
  Result<> read_unquoted(std::string_view text, size_t line);
  void shorten_tags(std::vector<std::string_view>& cells) const;
  Result<> add_row(std::vector<std::string_view> cells, size_t line);
  Result<> set_header(const std::vector<std::string_view>& cells, size_t line);

  char separator_ = ',';
  std::vector<std::string> header_;
  std::vector<std::string> keys_;  // the header as it is compared
  std::string text_;
  std::vector<uint32_t> cell_starts_ = {0};
  std::vector<RowStart> rows_;
};

}  // namespace runmeter
