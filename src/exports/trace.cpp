// Chrome's trace event format, which Perfetto opens: phases as slices, series as counter tracks.

#include <cmath>

#include "base/units.h"
#include "exports/exporter.h"
#include "exports/numbers.h"
#include "render/json.h"
#include "render/words.h"

namespace runmeter {
namespace {

struct Track {
  std::string event_start;
  size_t decimals = 0;
  int64_t total = 0;  // of a counter
  std::optional<int64_t> total_us;
  std::optional<int64_t> shown;
};

Track make_track(const Series& series) {
  auto name = column_name(series);
  const bool cores = series.kind == Kind::counter && series.unit == "us";
  if (series.kind == Kind::counter) name += cores ? " (seconds a second)" : " (a second)";
  return {.event_start = format(",\n{{\"ph\":\"C\",\"pid\":1,\"name\":{},\"ts\":", to_json_string(name)),
          .decimals = series.kind != Kind::counter ? 0U : 3U + (cores ? 3U : 0U)};
}

class TraceExporter final : public Exporter {
 public:
  explicit TraceExporter(const ExportSubject& subject) : subject_(subject) {
    for (const auto& series : subject.series) tracks_.push_back(make_track(series));
  }

  void begin(std::string& out) override {
    const auto& report = subject_.report;
    out += format(
        R"({{"displayTimeUnit":"ms","traceEvents":[{}{{"ph":"M","pid":1,"name":"process_name","args":{{"name":{}}}}})",
        '\n', to_json_string(report.identity.name));
    add_slice(out, 1, report.identity.name, 0, report.duration_s);
    name_thread(out, 1, "run");
    size_t lanes = 0;
    for (const auto& phase : report.phases) {
      for (; lanes <= phase.lane; ++lanes) name_thread(out, lanes + 2, format("phases {}", lanes + 1));
      add_slice(out, phase.lane + 2, phase.name, phase.from_s, phase.to_s);
    }
    for (const auto& event : report.events) {
      out += format(",\n{{\"ph\":\"i\",\"s\":\"p\",\"pid\":1,\"tid\":1,\"name\":{},\"ts\":{}}}",
                    to_json_string(describe(event, report)), event.time_us);
    }
  }

  void add(const Block& block, std::string& out) override {
    for (size_t row = 0; row < block.rows(); previous_us_ = block.times_us[row++]) {
      for (size_t index = 0; index < std::min(tracks_.size(), block.columns.size()); ++index) {
        if (block.columns[index].known[row] != 0)
          add_value(out, index, block.times_us[row], block.columns[index].values[row]);
      }
    }
  }

  bool end_pass(std::string& out) override {
    out += "\n]}\n";
    return false;
  }

 private:
  static void name_thread(std::string& out, size_t thread, const std::string& name) {
    out += format(",\n{{\"ph\":\"M\",\"pid\":1,\"tid\":{},\"name\":\"thread_name\",\"args\":{{\"name\":\"{}\"}}}}",
                  thread, name);
  }

  static void add_slice(std::string& out, size_t thread, const std::string& name, double from_s, double to_s) {
    const int64_t from_us = round_to_whole(from_s * kSecond);
    out += format(",\n{{\"ph\":\"X\",\"pid\":1,\"tid\":{},\"name\":{},\"ts\":{},\"dur\":{}}}", thread,
                  to_json_string(name), from_us, round_to_whole(to_s * kSecond) - from_us);
  }

  /// A track's value holds from its event on, and ours until the sample, so each is dated to the sample before.
  void add_value(std::string& out, size_t index, int64_t time_us, int64_t value) {
    auto& track = tracks_[index];
    const auto& series = subject_.series[index];
    int64_t from_us = previous_us_;
    if (series.kind == Kind::counter) {
      const auto since_us = std::exchange(track.total_us, time_us);
      const double rise = static_cast<double>(value) - static_cast<double>(std::exchange(track.total, value));
      if (!since_us || *since_us == time_us) return;
      from_us = *since_us;
      const double per_second = std::max(0.0, rise) / to_seconds(time_us - from_us);
      value = round_to_whole(std::min(per_second * (series.unit == "us" ? 1 : 1000), 1e18));
    }
    if (series.key.empty() || (series.floating && !std::isfinite(std::bit_cast<double>(value))) ||
        std::exchange(track.shown, value) == value)
      return;
    out += track.event_start;
    append_whole(out, from_us);
    out += R"(,"args":{"value":)";
    if (series.floating) {
      append_value(out, series, value);
    } else {
      append_scaled(out, value, track.decimals);
    }
    out += "}}";
  }

  ExportSubject subject_;
  std::vector<Track> tracks_;
  int64_t previous_us_ = 0;
};

}  // namespace

std::unique_ptr<Exporter> make_trace_exporter(const ExportSubject& subject) {
  return std::make_unique<TraceExporter>(subject);
}

}  // namespace runmeter
