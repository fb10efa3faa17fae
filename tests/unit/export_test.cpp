#include <bit>
#include <map>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "base/escape.h"
#include "base/scan.h"
#include "base/units.h"
#include "exports/exporter.h"
#include "exports/numbers.h"
#include "import/import.h"
#include "unit/property.h"

namespace runmeter {
namespace {

using testing::HasSubstr;

struct Recording {
  Report report{.identity = {.id = "ab", .name = "a\"\n\\", .project = "p", .started_unix_us = 1'800'000'000'250'000},
                .duration_s = 2};
  std::vector<Series> series = {describe(Metric::cpu_total), describe(Metric::device_power, "GPU-1"),
                                describe_own("=loss,x", Kind::gauge), describe_own("n", Kind::counter)};
  Block samples;

  Recording() {
    samples.append({.time_us = 0, .values = {0, 250'500}});
    samples.append({.time_us = 2 * kSecond, .values = {3'000'000, {}, std::bit_cast<int64_t>(-0.1), 4}});
    report.samples = 2;
  }

  [[nodiscard]] std::string as(std::string_view key) const {
    const auto exporter = std::ranges::find(kExportFormats, key, &ExportFormat::key)->make({report, series});
    std::string out;
    exporter->begin(out);
    for (size_t pass = 0; pass < exporter->passes(); ++pass) {
      for (size_t row = 0; row < samples.rows(); ++row) exporter->add(samples.slice(row, 1), out);
      while (exporter->end_pass(out)) continue;
    }
    return out;
  }
};

TEST(Export, Csv) {
  EXPECT_EQ(Recording().as("csv"),
            "unix_s,cpu.total_us,host.gpu.power_mw[GPU-1],\"'=loss,x\",n[count]\n1800000000.25,0,250500,,\n1800000002."
            "25,3000000,,-0.1,4\n");
  for (const auto* formula : {"=1", "+1", "-1", "@a", " =1"})
    EXPECT_THAT(escape_csv(formula), testing::StartsWith("'"));
}

TEST(Export, JsonLines) {
  const auto text = Recording().as("jsonl");
  EXPECT_EQ(
      nlohmann::json::parse(split(text, '\n').at(1)),
      nlohmann::json::parse(
          R"({"unix_s": 1800000002.25, "cpu.total_us": 3000000, "host.gpu.power_mw[GPU-1]": null, "=loss,x": -0.1, "n[count]": 4})"));
}

TEST(Export, OpenMetricsIsTheSameInOnePassOrMany) {
  Recording recording;
  const auto text = recording.as("openmetrics");
  EXPECT_THAT(text, HasSubstr(R"(runmeter_cpu_seconds_total{run="ab",job_name="a\"�\\",project="p"} 3 1800000002.25)"));
  EXPECT_THAT(text, HasSubstr("# UNIT runmeter_host_gpu_power_watts watts\n"));
  EXPECT_THAT(text, HasSubstr(R"(device="GPU-1"} 250.5 1800000000.25)"));
  EXPECT_THAT(text, testing::EndsWith("name=\"=loss,x\"} -0.1 1800000002.25\n# EOF\n"));
  for (const int64_t samples : {1'800'000, 100'000'000}) {
    recording.report.samples = samples;
    EXPECT_EQ(recording.as("openmetrics"), text);
  }
}

TEST(Export, ATraceHasSlicesAndRates) {
  Recording recording;
  recording.report.phases = {{.name = "a\"", .lane = 1, .from_s = 0.5, .to_s = 1.5}};
  const auto trace = nlohmann::json::parse(recording.as("trace"));
  std::map<std::string, nlohmann::json> events;
  for (const auto& event : trace["traceEvents"]) events[event["name"]] = event;
  EXPECT_EQ(events["a\""],
            nlohmann::json::parse(R"({"ph": "X", "pid": 1, "tid": 3, "name": "a\"", "ts": 500000, "dur": 1000000})"));
  EXPECT_EQ(events["cpu.total_us (seconds a second)"]["args"]["value"], 1.5);
}

TEST(Export, ScaledNumbersAreExact) {
  expect_property([] {
    const auto value = *rc::gen::arbitrary<int>();
    std::string text;
    append_scaled(text, value, 6);
    RC_ASSERT(parse_number(text) == value / 1e6);
  });
}

TEST(Export, ImportingTheCsvGivesTheSameSeries) {
  expect_property([] {
    Recording recording;
    recording.series[2].key =
        *rc::gen::element<std::string>("=a", "'b", "a;b|c\"", "#x", "time", "jobid", "peak_rss_bytes", "é");
    recording.samples = {};
    Sample sample{.values = {0, 1, std::bit_cast<int64_t>(0.5), 0}};
    for (int rows = *rc::gen::inRange(1, 40); rows > 0; --rows) {
      recording.samples.append(sample);
      const auto up_to = [](int64_t most) { return *rc::gen::resize(100, rc::gen::inRange<int64_t>(0, most)); };
      sample.time_us += 1 + up_to(60 * kSecond);
      sample.values = {sample.values[0].value() + up_to(int64_t{1} << 55U),
                       {},
                       std::bit_cast<int64_t>(*rc::gen::arbitrary<double>() + 0.0),
                       sample.values[3].value() + up_to(9)};
      if (up_to(2) > 0) sample.values[1] = up_to(1'000'000);
    }
    const auto imported = std::get<ImportedSeries>(import_table(recording.as("csv"), {}).value());
    RC_ASSERT(imported.run.series == recording.series);
    RC_ASSERT(imported.samples == recording.samples);
    RC_ASSERT(imported.run.identity.started_unix_us == recording.report.identity.started_unix_us);
  });
}

}  // namespace

}  // namespace runmeter
