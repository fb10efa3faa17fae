#include "import/series_table.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/format.h"
#include "base/hash.h"
#include "base/scan.h"
#include "base/units.h"
#include "import/cell_reader.h"
#include "import/series_mapping.h"

namespace runmeter {
namespace {

constexpr double kLargestValue = 4e18;
constexpr size_t kMostValues = 100'000'000;

/// As a job's own metric may be, and as an export writes it.
bool is_not_finite(std::string_view text) {
  return text.size() >= 3 && text.back() > '9' &&
         (among("nan -nan", text) || among("inf -inf +inf infinity -infinity", to_lower(text)));
}

bool same_cells(const Table& table, size_t row, size_t other) {
  for (size_t column = 0; column < table.header().size(); ++column) {
    if (table.cell(row, column) != table.cell(other, column)) return false;
  }
  return true;
}

class SeriesReader {
 public:
  SeriesReader(const Table& table, const ImportOptions& options) : table_(table), options_(options), cells_(table) {}

  Result<ImportedSeries> read() && {
    if (table_.rows() * table_.header().size() > kMostValues) return fail(format("more than {} cells", kMostValues));
    auto done = match_mappings().and_then([&] { return read_times(); });
    for (size_t column = 0; column < table_.header().size() && done; ++column) {
      if (column != time_column_) done = read_column(column).and_then([&] { return cells_.status(); });
    }
    if (done && result_.run.series.empty()) done = fail("the file has times, but no column of numbers");
    if (!done) return fail(done.error());
    add_gpus();
    if (result_.run.series.size() > Run::kMaxSeries) return fail(format("more than {} series", Run::kMaxSeries));
    identify();
    return std::move(result_);
  }

 private:
  Result<> match_mappings() {
    targets_.resize(table_.header().size());
    time_column_ = table_.column(kTimeColumns);
    for (const auto& [name, target] : options_.mappings) {
      const auto column = table_.column(plain_name(name));
      if (!column)
        return fail(format("--map names the column '{}', but the file has {}", name, join(table_.header(), ", ")));
      targets_[*column] = target;
      if (among(kTimeColumns, target)) time_column_ = column;
    }
    return {};
  }

  Result<> read_times() {
    if (!time_column_) return fail("the file has no unix_s column; name its column of times with --map COLUMN=unix_s");
    const auto& target = targets_[*time_column_];
    const auto name = target.empty() ? plain_name(table_.header()[*time_column_]) : target;
    const auto unit_us = name == "unix_ms" ? std::optional(kMillisecond) : std::nullopt;
    std::vector<std::pair<int64_t, size_t>> moments;
    for (size_t row = 0; row < table_.rows() && cells_.status(); ++row) {
      cells_.move_to(row);
      const auto time_us =
          among("time timestamp", name) ? cells_.date(time_column_) : cells_.unix_us(time_column_, unit_us);
      if (!time_us) cells_.refuse(time_column_, "is not a time");
      moments.emplace_back(time_us.value_or(0), row);
    }
    if (!cells_.status()) return cells_.status();
    std::ranges::sort(moments);
    const int64_t first_us = moments.front().first;
    if (moments.back().first - first_us > 3650 * kDay) return fail("the times span more than ten years");
    if (name != "elapsed_s") result_.run.identity.started_unix_us = first_us;
    auto& times = result_.samples.times_us;
    for (const auto& [time_us, row] : moments) {
      if (!times.empty() && times.back() == time_us - first_us) {
        if (same_cells(table_, row, order_.back())) continue;
        return fail(format("lines {} and {} have the same time; give each node or device its own file or columns",
                           table_.line_of(order_.back()), table_.line_of(row)));
      }
      times.push_back(time_us - first_us);
      order_.push_back(row);
    }
    mark_gaps();
    return {};
  }

  [[nodiscard]] bool is_blank(size_t row) const {
    for (size_t column = 0; column < table_.header().size(); ++column) {
      if (column != time_column_ && !table_.cell(row, column).empty()) return false;
    }
    return true;
  }

  /// A sample stands for the time since the one before it, but not across a hole in the log. An empty row ends each.
  void mark_gaps() {
    auto& times = result_.samples.times_us;
    std::vector<int64_t> steps(times.size());
    std::adjacent_difference(times.begin(), times.end(), steps.begin());
    std::ranges::sort(steps);
    const int64_t usual_us = steps[steps.size() / 2];
    std::vector<int64_t> marked_times;
    std::vector<size_t> marked_order;
    for (size_t index = 0; index < times.size(); ++index) {
      if (index > 0 && times[index] - times[index - 1] > std::max(10 * usual_us, 600 * kSecond) &&
          !is_blank(order_[index])) {
        marked_times.push_back(times[index] - usual_us);
        marked_order.push_back(table_.rows());
      }
      marked_times.push_back(times[index]);
      marked_order.push_back(order_[index]);
    }
    times = std::move(marked_times);
    order_ = std::move(marked_order);
    result_.run.identity.interval_us = usual_us;
  }

  Result<> read_column(size_t column) {
    const auto& name = table_.header()[column];
    const auto& target = targets_[column];
    if (target == "skip" || !has_text(column, [](std::string_view) { return true; })) return {};
    if (!target.empty()) return add_mapped(column);
    if (const auto mapping = mapping_by_key(name)) {
      add_metric(column, *mapping, false);
      return {};
    }
    if (name.size() > kOwnCounterSuffix.size() && name.ends_with(kOwnCounterSuffix)) {
      add_metric(column, {describe_own(name.substr(0, name.size() - kOwnCounterSuffix.size()), Kind::counter)}, false);
      return {};
    }
    const auto is_number = [](std::string_view text) {
      const auto reading = read_number(trim(text.substr(0, text.find('%'))));
      return reading.value || reading.ambiguous || is_not_finite(text);
    };
    if (!has_text(column, is_number)) return add_label(column);
    add_own(column);
    if (const auto mapping = mapping_by_name(name); mapping && !is_taken(mapping->series)) {
      add_metric(column, *mapping, true);
      result_.notes.push_back(format("{} as {}", name, mapping->series.key));
    }
    return {};
  }

  Result<> add_mapped(size_t column) {
    const auto& name = table_.header()[column];
    const auto& target = targets_[column];
    const auto mapping = parse_mapping(name, target);
    if (!mapping) return fail(mapping.error());
    add_metric(column, *mapping, true);
    if (!mapping->unit_assumed) return {};
    const auto& series = mapping->series;
    const int64_t highest = std::ranges::max(column_for(series).values);
    if (series.unit == "ppm" && highest > 0 && highest <= 100)
      return fail(
          format("column {} has no value above 100 parts per million; give its unit, as in {}:percent", name, target));
    result_.notes.push_back(format("{} to be in {}", name, series.unit));
    return {};
  }

  bool has_text(size_t column, bool (*wanted)(std::string_view)) {
    return std::ranges::any_of(order_, [&](size_t row) {
      const auto text = table_.cell(row, column);
      return (!means_unknown(text) || is_not_finite(text)) && wanted(text);
    });
  }

  /// By another column, which says so itself.
  [[nodiscard]] bool is_taken(const Series& series) const {
    for (size_t column = 0; column < targets_.size(); ++column) {
      const auto& name = table_.header()[column];
      const auto named = targets_[column].empty() ? name : targets_[column];
      if (to_lower(named).starts_with(series.key)) return true;
    }
    return std::ranges::count(result_.run.series, series) > 0;
  }

  Result<> add_label(size_t column) {
    const auto& name = table_.header()[column];
    const auto text = table_.cell(order_.front(), column);
    if (std::ranges::any_of(order_,
                            [&](size_t row) { return row < table_.rows() && table_.cell(row, column) != text; }))
      return fail(format(
          "column {0} holds changing text, which a series cannot keep; leave it out with --map '{0}=skip'", name));
    result_.run.identity.labels.push_back({name, std::string(text.substr(0, 1024))});
    return {};
  }

  void add_own(size_t column) {
    Column whole;
    Column floating;
    bool all_whole = true;
    for (const size_t row : order_) {
      cells_.move_to(row);
      const auto text = table_.cell(row, column);
      const auto value =
          is_not_finite(text) ? std::strtod(std::string(text).c_str(), nullptr) : cells_.number(column, "%");
      const double number = value.value_or(0);
      // A double would round the largest counts.
      const auto exact = parse_count(text);
      all_whole = all_whole &&
                  (exact || (std::abs(number) < 1e15 && static_cast<double>(static_cast<int64_t>(number)) == number));
      whole.values.push_back(exact.value_or(all_whole ? static_cast<int64_t>(number) : 0));
      floating.values.push_back(std::bit_cast<int64_t>(number));
      whole.known.push_back(value ? 1 : 0);
    }
    floating.known = whole.known;
    const auto& name = table_.header()[column];
    result_.run.series.push_back(
        {.key = name.empty() ? format("column {}", column + 1) : name, .floating = !all_whole});
    result_.samples.columns.push_back(std::move(all_whole ? whole : floating));
  }

  /// Columns that are mapped to one metric add up.
  Column& column_for(const Series& series) {
    auto& all = result_.run.series;
    const auto index = static_cast<size_t>(std::ranges::find(all, series) - all.begin());
    if (index == all.size()) {
      all.push_back(series);
      result_.samples.columns.push_back({std::vector<int64_t>(order_.size()), std::vector<uint8_t>(order_.size())});
    }
    return result_.samples.columns[index];
  }

  void mark_unsummed(const Series& series) {
    const Caveat caveat{Caveat::Type::lower_bound, series.key, "the file gives a rate, and has gaps in it"};
    if (std::ranges::count(result_.run.caveats, caveat) == 0) result_.run.caveats.push_back(caveat);
  }

  std::optional<double> read_value(size_t column, const Mapping& mapping) {
    if (mapping.series.unit == "bytes" && !mapping.rate) return cells_.bytes(column, mapping.factor);
    const auto amount = cells_.amount(column, "%");
    return amount ? std::optional(*amount * mapping.factor) : std::nullopt;
  }

  /// A key's own column counts from the start of the run. A mapped counter may count from any time before.
  void add_metric(size_t column, const Mapping& mapping, bool mapped) {
    auto& stored = column_for(mapping.series);
    const auto& times = result_.samples.times_us;
    const bool total = mapping.series.kind == Kind::counter && !mapping.rate;
    std::optional<double> base;
    double level = 0;
    for (size_t index = 0; index < order_.size(); ++index) {
      cells_.move_to(order_[index]);
      const auto read = read_value(column, mapping);
      if (!read && mapping.rate && index > 0) mark_unsummed(mapping.series);
      if (!read) continue;
      double value = *read;
      if (total && mapped) value -= *(base = base.value_or(value));
      if (total && value < level)
        cells_.refuse(column,
                      "is less than before, but a counter only rises; for a rate, map it with a unit such as mib/s");
      if (mapping.rate) value = level + (index > 0 ? value * to_seconds(times[index] - times[index - 1]) : 0);
      if (value + static_cast<double>(stored.values[index]) > kLargestValue) cells_.refuse(column, "is too large");
      if (!cells_.status()) return;
      level = value;
      stored.values[index] +=
          (mapped ? std::nullopt : parse_count(cells_.text(column))).value_or(round_to_whole(value));
      stored.known[index] = 1;
    }
  }

  void add_gpus() {
    auto& run = result_.run;
    const auto load_key = info(Metric::gpu_utilization).key;
    const bool has_usage = std::ranges::count(run.series, describe(Metric::gpu_usage)) > 0;
    for (size_t index = 0; index < run.series.size(); ++index) {
      const auto series = run.series[index];
      if (series.device.empty()) continue;
      auto device = std::ranges::find(run.gpus, series.device, &GpuDevice::id);
      if (device == run.gpus.end())
        device = run.gpus.insert(
            device, {.id = series.device, .index = parse_count(series.device).value_or(std::ssize(run.gpus))});
      if (series.scope == Scope::job) device->holding = Holding::request;
      if (series.key != load_key || has_usage) continue;
      auto& usage = column_for(describe(Metric::gpu_usage));
      const auto& load = result_.samples.columns[index];
      for (size_t row = 0; row < order_.size(); ++row) {
        usage.values[row] += std::min(load.values[row], int64_t{1} << 40U);
        usage.known[row] |= load.known[row];
      }
    }
    // A file that has only the devices' own figures is about a job that held them.
    if (std::ranges::count(run.gpus, Holding::request, &GpuDevice::holding) > 0) return;
    for (auto& device : run.gpus) device.holding = Holding::request;
  }

  void identify() {
    auto& [run, samples, notes] = result_;
    auto& identity = run.identity;
    const auto& times = samples.times_us;
    const auto bytes_of = [](const std::vector<int64_t>& values) {
      return std::string_view(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(int64_t));
    };
    auto content = format("{}\n{}\n{}\n{}", options_.name.value_or(""), options_.project.value_or(""),
                          identity.started_unix_us, stable_id(bytes_of(times)));
    std::vector<std::string> columns;
    columns.reserve(run.series.size());
    for (size_t index = 0; index < run.series.size(); ++index)
      columns.push_back(plain_name(run.series[index].key) + stable_id(bytes_of(samples.columns[index].values)));
    std::ranges::sort(columns);
    identity.id = stable_id(content + join(columns, "\n"));
    identity.name = options_.name.value_or(options_.default_name);
    identity.project = options_.project.value_or(options_.default_project);
    identity.request = options_.request;
    identity.imported_from = "series";
    run.machine.cloud = options_.cloud;
    run.ending = {.duration_us = times.back()};
  }

  const Table& table_;
  const ImportOptions& options_;
  CellReader cells_;
  std::vector<std::string> targets_;
  std::optional<size_t> time_column_;
  std::vector<size_t> order_;  // the rows, by time
  ImportedSeries result_;
};

}  // namespace

Result<ImportedSeries> read_series_table(const Table& table, const ImportOptions& options) {
  return SeriesReader(table, options).read();
}

}  // namespace runmeter
