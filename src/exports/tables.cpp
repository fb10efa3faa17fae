#include <cmath>

#include "base/escape.h"
#include "exports/exporter.h"
#include "exports/numbers.h"
#include "render/json.h"

namespace runmeter {
namespace {

/// A line for each sample, with its time and then each series.
class TableExporter final : public Exporter {
 public:
  struct Style {
    std::string heading;
    std::string_view row_start;
    std::vector<std::string> cell_starts;
    std::string_view unknown;
    std::string_view row_end;
  };

  TableExporter(const ExportSubject& subject, Style style) : subject_(subject), style_(std::move(style)) {}

  void begin(std::string& out) override { out += style_.heading; }

  void add(const Block& block, std::string& out) override {
    for (size_t row = 0; row < block.rows(); ++row) {
      out += style_.row_start;
      append_scaled(out, subject_.report.identity.started_unix_us + block.times_us[row], 6);
      for (size_t index = 0; index < subject_.series.size(); ++index) {
        const auto& series = subject_.series[index];
        if (series.key.empty()) continue;
        out += style_.cell_starts[index];
        const bool known = index < block.columns.size() && block.columns[index].known[row] != 0;
        const int64_t value = known ? block.columns[index].values[row] : 0;
        // JSON has no infinity.
        const bool unwritable =
            series.floating && !style_.unknown.empty() && !std::isfinite(std::bit_cast<double>(value));
        if (known && !unwritable) {
          append_value(out, series, value);
        } else {
          out += style_.unknown;
        }
      }
      out += style_.row_end;
    }
  }

 private:
  ExportSubject subject_;
  Style style_;
};

}  // namespace

std::unique_ptr<Exporter> make_csv_exporter(const ExportSubject& subject) {
  std::string heading = "unix_s";
  for (const auto& series : subject.series) {
    if (!series.key.empty()) heading += ',' + escape_csv(column_name(series));
  }
  return std::make_unique<TableExporter>(
      subject, TableExporter::Style{.heading = heading + '\n',
                                    .cell_starts = std::vector<std::string>(subject.series.size(), ","),
                                    .row_end = "\n"});
}

std::unique_ptr<Exporter> make_jsonl_exporter(const ExportSubject& subject) {
  TableExporter::Style style{.row_start = R"({"unix_s":)", .unknown = "null", .row_end = "}\n"};
  for (const auto& series : subject.series)
    style.cell_starts.push_back(format(",{}:", to_json_string(column_name(series))));
  return std::make_unique<TableExporter>(subject, std::move(style));
}

}  // namespace runmeter
