#include <algorithm>
#include <cmath>

#include "base/escape.h"
#include "base/units.h"
#include "exports/exporter.h"
#include "exports/numbers.h"

namespace runmeter {
namespace {

constexpr int64_t kMostHeldBytes = 48 * kMiB;
constexpr size_t kRowsAtOnce = 4096;

struct BaseUnit {
  std::string_view ours;
  std::string_view suffix;
  std::string_view name;
  size_t decimals = 0;
  std::string_view zeros;  // that are appended to a value
};

constexpr auto kBaseUnits = std::to_array<BaseUnit>({{"us", "_us", "seconds", 6},
                                                     {"bytes", "_bytes", "bytes"},
                                                     {"ppm", "_ppm", "ratio", 6},
                                                     {"mW", "_mw", "watts", 3},
                                                     {"mJ", "_mj", "joules", 3},
                                                     {"millicelsius", "_millicelsius", "celsius", 3},
                                                     {"MHz", "_mhz", "hertz", 0, "e6"}});

std::string quoted(std::string_view text) {
  std::string escaped = "\"";
  for (const char c : printable(text)) escaped.append(c == '"' || c == '\\' ? 1 : 0, '\\').push_back(c);
  return escaped + '"';
}

struct Output {
  size_t series = 0;
  std::string family;
  std::string heading;
  std::string line_start;
  BaseUnit unit;
};

std::string name_family(const Series& series, const BaseUnit& unit) {
  if (is_own(series)) return series.kind == Kind::counter ? "runmeter_own_counted" : "runmeter_own_value";
  std::string_view key = series.key;
  if (key.ends_with(unit.suffix)) key.remove_suffix(unit.suffix.size());
  if (key.ends_with(".total")) key.remove_suffix(6);
  auto name = format("runmeter_{}{}{}", key, unit.name.empty() ? "" : "_", unit.name);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

Output describe_output(const ExportSubject& subject, size_t index) {
  const auto& series = subject.series[index];
  const auto& identity = subject.report.identity;
  const auto* found = std::ranges::find(kBaseUnits, series.unit, &BaseUnit::ours);
  const auto unit = found == kBaseUnits.end() ? BaseUnit{} : *found;
  const auto family = name_family(series, unit);
  const bool counter = series.kind == Kind::counter;
  const auto* metric = find_metric(series.key);
  auto heading = format("# TYPE {} {}\n", family, counter ? "counter" : "gauge");
  if (!unit.name.empty()) heading += format("# UNIT {} {}\n", family, unit.name);
  heading +=
      format("# HELP {} {}\n", family, metric != nullptr ? metric->description : "As the job or its file gave it.");
  auto labels =
      format("run={},job_name={},project={}", quoted(identity.id), quoted(identity.name), quoted(identity.project));
  if (!series.device.empty()) labels += ",device=" + quoted(series.device);
  if (is_own(series)) labels += ",name=" + quoted(series.key);
  return {index, family, heading, format("{}{}{{{}}} ", family, counter ? "_total" : "", labels), unit};
}

/// The format wants each series whole before the next. Each pass writes one as it comes, and holds as many more as fit.
class OpenMetricsExporter final : public Exporter {
 public:
  explicit OpenMetricsExporter(const ExportSubject& subject) : subject_(subject) {
    for (size_t index = 0; index < subject.series.size(); ++index) {
      if (!subject.series[index].key.empty()) outputs_.push_back(describe_output(subject, index));
    }
    std::ranges::stable_sort(outputs_, {}, &Output::family);
    // The times take the room of one series.
    a_pass_ =
        static_cast<size_t>(std::max<int64_t>(1, kMostHeldBytes / 9 / std::max<int64_t>(1, subject.report.samples)));
  }

  [[nodiscard]] size_t passes() const override {
    return std::max<size_t>(1, (outputs_.size() + a_pass_ - 1) / a_pass_);
  }

  void add(const Block& block, std::string& out) override {
    if (first_ >= outputs_.size()) return;
    if (const size_t series = outputs_[first_].series; series < block.columns.size())
      write(outputs_[first_], block.times_us, block.columns[series], 0, block.rows(), out);
    held_.columns.resize(std::min(a_pass_, outputs_.size() - first_) - 1);
    if (held_.columns.empty()) return;
    const auto hold = [&](auto& all, const auto& more) {
      all.reserve(subject_.report.samples);
      all.insert(all.end(), more.begin(), more.end());
    };
    hold(held_.times_us, block.times_us);
    for (size_t index = 0; index < held_.columns.size(); ++index) {
      auto& column = held_.columns[index];
      if (const size_t series = outputs_[first_ + 1 + index].series; series < block.columns.size()) {
        hold(column.values, block.columns[series].values);
        hold(column.known, block.columns[series].known);
      }
      column.values.resize(held_.rows());
      column.known.resize(held_.rows());
    }
  }

  bool end_pass(std::string& out) override {
    if (next_held_ < held_.columns.size()) {
      const size_t until = std::min(held_.rows(), next_row_ + kRowsAtOnce);
      write(outputs_[first_ + 1 + next_held_], held_.times_us, held_.columns[next_held_], next_row_, until, out);
      next_row_ = until == held_.rows() ? 0 : until;
      next_held_ += next_row_ == 0 ? 1 : 0;
      return true;
    }
    held_.clear();
    next_held_ = 0;
    first_ += a_pass_;
    if (first_ >= outputs_.size()) out += "# EOF\n";
    return false;
  }

 private:
  void write(const Output& output, const std::vector<int64_t>& times_us, const Column& column, size_t from,
             size_t until, std::string& out) {
    if (std::exchange(family_, output.family) != output.family) out += output.heading;
    if (std::exchange(series_, output.series) != output.series) last_ms_ = -1;
    const auto& series = subject_.series[output.series];
    for (size_t row = from; row < until; ++row) {
      // Prometheus keeps milliseconds, and only one value for each.
      const int64_t unix_ms = (subject_.report.identity.started_unix_us + times_us[row]) / kMillisecond;
      if (column.known[row] == 0) continue;
      last_ms_ = std::max(unix_ms, last_ms_ + 1);
      out += output.line_start;
      const double number = series.floating ? std::bit_cast<double>(column.values[row]) : 0;
      if (std::isnan(number)) {
        out += "NaN";
      } else if (series.floating) {
        out += std::isinf(number) ? format("{}Inf", number < 0 ? '-' : '+') : format("{}", number);
      } else {
        append_scaled(out, column.values[row], output.unit.decimals);
      }
      out.append(output.unit.zeros).push_back(' ');
      append_scaled(out, last_ms_, 3);
      out += '\n';
    }
  }

  ExportSubject subject_;
  std::vector<Output> outputs_;
  size_t a_pass_ = 1;
  size_t first_ = 0;  // of this pass's outputs
  Block held_;
  size_t next_held_ = 0;
  size_t next_row_ = 0;
  std::string_view family_;
  size_t series_ = SIZE_MAX;
  int64_t last_ms_ = -1;
};

}  // namespace

std::unique_ptr<Exporter> make_openmetrics_exporter(const ExportSubject& subject) {
  return std::make_unique<OpenMetricsExporter>(subject);
}

}  // namespace runmeter
