#include "import/table.h"

#include <csv.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <memory>

#include "base/escape.h"
#include "base/format.h"
#include "base/scan.h"
#include "import/spelling.h"

namespace runmeter {
namespace {

constexpr size_t kMostTitleLines = 100;
constexpr size_t kMostColumns = 4000;
constexpr size_t kMostRows = 5'000'000;

/// Ends at a line feed, a carriage return or both, and keeps its ending.
std::string_view take_any_line(std::string_view& text) {
  auto length =
      static_cast<size_t>(std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin());
  length += text.substr(length).starts_with("\r\n") ? 2 : 1;
  const auto line = text.substr(0, length);
  text.remove_prefix(line.size());
  return line;
}

/// So that JobID, job_id and "Job ID" are one name.
std::string without_gaps(std::string_view names) {
  std::string squeezed(names);
  std::erase(squeezed, '_');
  return squeezed;
}

/// The one that cuts the line into the most cells, of those that leave a key column whole.
std::optional<char> separator_of_header(std::string_view line, std::string_view key_columns) {
  std::optional<char> best;
  ptrdiff_t most = -1;
  const auto keys = without_gaps(key_columns);
  for (const char separator : {'\t', ',', ';', '|'}) {
    const ptrdiff_t count = std::ranges::count(line, separator);
    if (count <= most) continue;
    for (auto rest = line; !rest.empty() && count > most;) {
      if (!among(keys, without_gaps(plain_name(take_until(rest, separator))))) continue;
      best = separator;
      most = count;
    }
  }
  return best;
}

std::vector<std::string_view> split_at(std::string_view text, std::string_view delimiter) {
  std::vector<std::string_view> cells;
  for (size_t at = text.find(delimiter); at != std::string_view::npos; at = text.find(delimiter)) {
    cells.push_back(text.substr(0, at));
    text.remove_prefix(at + delimiter.size());
  }
  cells.push_back(text);
  return cells;
}

void drop_after(std::vector<std::string_view>& cells, size_t index, size_t count) {
  const auto first = cells.begin() + static_cast<ptrdiff_t>(index + 1);
  cells.erase(first, first + static_cast<ptrdiff_t>(count));
}

/// A line that starts like a comment is a row after all if it has a row's cells.
bool is_filler(std::string_view line, char separator, size_t columns) {
  const bool whole_row = columns > 1 && static_cast<size_t>(std::ranges::count(line, separator)) + 1 >= columns;
  return trim(line).empty() || (!whole_row && (line.starts_with('#') || line.starts_with("```")));
}

/// A spreadsheet's last line of sums or means. Its label alone could be a job's name.
bool ends_with_totals(const Table& table) {
  const size_t last = table.rows() - 1;
  if (last == 0 || !among("total totals sum average mean", plain_name(table.cell(last, 0)))) return false;
  if (table.cell(last - 1, 0) == table.cell(last, 0)) return false;
  const auto adds_up = [&](size_t column, Habit habit) {
    double sum = 0;
    for (size_t row = 0; row < last; ++row) sum += read_number(table.cell(row, column), habit).value.value_or(0);
    const double given = read_number(table.cell(last, column), habit).value.value_or(0);
    return sum > 0 && std::min(std::abs(given - sum), std::abs((given * static_cast<double>(last)) - sum)) < sum / 1000;
  };
  for (size_t column = 1; column < table.header().size(); ++column) {
    if (adds_up(column, Habit::decimal_point) || adds_up(column, Habit::decimal_comma)) return true;
  }
  return false;
}

bool starts_with_digit(std::string_view text) { return !text.empty() && text.front() >= '0' && text.front() <= '9'; }

}  // namespace

std::string plain_name(std::string_view name) {
  constexpr std::string_view kWrapping = " \t\r\n\"#)]";
  name.remove_prefix(std::min(name.size(), name.find_first_not_of(kWrapping)));
  std::string plain;
  for (const char c : to_lower(name.substr(0, name.find_last_not_of(kWrapping) + 1))) {
    const bool gap = c == ' ' || c == '-' || c == '_' || c == '(' || c == '[' || c == '/';
    if (!gap || !plain.ends_with('_')) plain += gap ? '_' : c;
  }
  return plain;
}

Result<Table> Table::read(std::string_view text, std::string_view key_columns, std::string_view expected) {
  if (text.find('\0') != std::string_view::npos) return fail("not UTF-8 text; save it as CSV in UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (trim(text).empty()) return fail("the file is empty");
  for (size_t line = 1; line <= kMostTitleLines && !text.empty(); ++line) {
    const auto from_here = text;
    const auto header = take_any_line(text);
    const auto separator = separator_of_header(header, key_columns);
    if (!separator) continue;
    Table table;
    table.separator_ = *separator;
    const bool from_sacct = *separator == '|' && header.find('"') == std::string_view::npos &&
                            separator_of_header(header, "jobid jobidraw");
    const auto read = from_sacct ? table.read_unquoted(from_here, line) : table.read_quoted(from_here, line);
    if (!read) return fail(read.error());
    if (table.rows() == 0) return fail("the file has a header and no rows");
    if (ends_with_totals(table)) table.rows_.pop_back();
    return table;
  }
  return fail(format("found no header with {}", expected));
}

Result<> Table::read_quoted(std::string_view text, size_t line) {
  struct State {
    Table* table;
    size_t line;
    std::vector<std::string> cells;
    bool inside_row = false;
    Result<> status;
  } state{.table = this, .line = line};
  const auto on_cell = [](void* bytes, size_t size, void* place) {
    auto& cells = static_cast<State*>(place)->cells;
    if (cells.size() <= kMostColumns) cells.emplace_back(size > 0 ? static_cast<const char*>(bytes) : "", size);
  };
  const auto on_row = [](int /*ending*/, void* place) {
    auto& [table, first_line, cells, inside_row, status] = *static_cast<State*>(place);
    if (status) status = table->add_row({cells.begin(), cells.end()}, first_line);
    cells.clear();
    inside_row = false;
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, separator_);
  csv_set_blk_size(&parser, size_t{1} << 16U);
  for (; !text.empty() && state.status; ++line) {
    const auto piece = take_any_line(text);
    if (!state.inside_row && !header_.empty() && is_filler(piece, separator_, header_.size())) continue;
    if (!std::exchange(state.inside_row, true)) state.line = line;
    csv_parse(&parser, piece.data(), piece.size(), on_cell, on_row, &state);
    if (piece.ends_with('\n') || piece.ends_with('\r')) continue;
    // The text ends without a line break.
    csv_parse(&parser, "\n", 1, on_cell, on_row, &state);
    if (state.status && rows() > 0 && rows_.back().line == state.line && rows_.back().cells < header_.size())
      return fail(format("line {} is cut short", state.line));
  }
  if (state.status && state.inside_row) return fail(format("line {}: a quotation mark is never closed", state.line));
  return state.status;
}

/// sacct escapes nothing, so its free text may hold the delimiter and line breaks.
Result<> Table::read_unquoted(std::string_view text, size_t line) {
  const auto header = trim(take_any_line(text));
  auto delimiter = header.substr(header.find('|'));
  delimiter = {delimiter.begin(),
               std::ranges::find_if(delimiter, [](unsigned char c) { return std::isalnum(c) != 0; })};
  const auto names = split_at(header, delimiter);
  if (auto set = set_header(names, line); !set) return set;
  const size_t free_text = column("submitline jobname comment").value_or(names.size() - 1);
  const size_t id = column("jobid jobidraw").value_or(0);
  while (!text.empty()) {
    const size_t first_line = ++line;
    auto record = take_any_line(text);
    auto cells = split_at(record, delimiter);
    if (is_filler(record, separator_, header_.size())) continue;
    const bool rest_of_last_cell =
        free_text + 1 >= header_.size() && (id >= cells.size() || !starts_with_digit(cells[id]));
    if (cells.size() < header_.size() && rest_of_last_cell) continue;
    while (cells.size() < header_.size()) {
      if (text.empty() || cells.size() != free_text + 1)
        return fail(format("line {} has {} fields, and the header {}", first_line, cells.size(), header_.size()));
      const auto more = split_at(take_any_line(text), delimiter);
      cells.back() = {cells.back().begin(), more.front().end()};
      cells.insert(cells.end(), more.begin() + 1, more.end());
      ++line;
    }
    if (cells.size() > names.size()) {
      const size_t surplus = cells.size() - names.size();
      cells[free_text] = {cells[free_text].begin(), cells[free_text + surplus].end()};
      drop_after(cells, free_text, surplus);
    }
    if (auto added = add_row(std::move(cells), first_line); !added) return added;
  }
  return {};
}

Result<> Table::set_header(const std::vector<std::string_view>& cells, size_t line) {
  if (cells.size() > kMostColumns) return fail(format("line {}: more than {} columns", line, kMostColumns));
  for (const auto cell : cells) header_.emplace_back(unguard_cell(trim(cell)));
  while (header_.size() > 1 && header_.back().empty()) header_.pop_back();
  for (const auto& name : header_) keys_.push_back(without_gaps(plain_name(name)));
  // sacct prints a field as often as it is asked for, each time the same.
  if (column("jobid")) return {};
  auto sorted = header_;
  std::erase(sorted, "");
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end())
    return fail(format("line {}: two columns are named '{}'", line, clip(printable(*twice), 60)));
  return {};
}

/// Nextflow does not quote a tag that holds the separator, and writes it again in the name: "PROCESS (tag)". Only the
/// part before it is needed.
void Table::shorten_tags(std::vector<std::string_view>& cells) const {
  const auto name = column("name");
  if (!name || !column("peak_rss")) return;
  const auto tag = column("tag");
  const size_t surplus = cells.size() - header_.size();
  auto mended = cells;
  if (tag && *tag < *name) drop_after(mended, *tag, surplus / 2);
  const size_t in_name = tag ? surplus / 2 : surplus;
  if (!mended[*name + in_name].ends_with(')')) return;
  drop_after(mended, *name, in_name);
  if (tag && *tag > *name) drop_after(mended, *tag, surplus / 2);
  if (mended.size() == header_.size()) cells = std::move(mended);
}

Result<> Table::add_row(std::vector<std::string_view> cells, size_t line) {
  if (header_.empty()) return set_header(cells, line);
  for (auto& cell : cells) cell = trim(cell);
  if (cells.front().starts_with("\xEF\xBB\xBF")) cells.front().remove_prefix(3);
  while (cells.size() > header_.size() && cells.back().empty()) cells.pop_back();
  // Files that were joined repeat their header.
  if (std::ranges::all_of(cells, &std::string_view::empty) || std::ranges::equal(cells, header_)) return {};
  if (cells.size() > header_.size()) shorten_tags(cells);
  if (cells.size() > header_.size())
    return fail(format("line {} has {} fields, and the header {}", line, cells.size(), header_.size()));
  if (rows() == kMostRows) return fail(format("more than {} rows", kMostRows));
  rows_.push_back({static_cast<uint32_t>(cell_starts_.size() - 1), static_cast<uint32_t>(cells.size()),
                   static_cast<uint32_t>(line)});
  for (const auto cell : cells) {
    if (cell.find('\xA0') == std::string_view::npos) {
      text_ += cell;
    } else {
      const auto words = split_at(cell, "\u00a0");
      text_ += trim(join(std::vector<std::string>(words.begin(), words.end()), " "));
    }
    cell_starts_.push_back(static_cast<uint32_t>(text_.size()));
  }
  return {};
}

std::optional<size_t> Table::column(std::string_view names) const {
  for (const auto name : split(names, ' ')) {
    const auto found = std::ranges::find(keys_, without_gaps(name));
    if (found != keys_.end()) return found - keys_.begin();
  }
  return std::nullopt;
}

std::string_view Table::cell(size_t row, size_t column) const {
  if (row >= rows() || column >= rows_[row].cells) return {};
  const size_t index = rows_[row].first_cell + column;
  return std::string_view(text_).substr(cell_starts_[index], cell_starts_[index + 1] - cell_starts_[index]);
}

}  // namespace runmeter
