#include <cmath>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "analysis/analyse.h"
#include "base/escape.h"
#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "os/file.h"
#include "render/json.h"
#include "render/markdown.h"
#include "render/sparkline.h"
#include "render/terminal.h"

namespace runmeter {
namespace {

using testing::HasSubstr;
using testing::Not;

Report example(const std::string& name = "make") {
  return {.identity = {.id = "0123456789abcdef", .name = name, .project = name, .labels = {{name, name}}},
          .duration_s = 75,
          .samples = 103,
          .exit_code = 2,
          .cpu_limit = Limit{4, Limit::Source::cgroup},
          .cpu = {.total = 150, .mean = 2, .peak = 4, .timeline = {4, 4, 0, 0}},
          .throttled_fraction = 0.25,
          .memory_limit = Limit{8.0 * kGiB, Limit::Source::host},
          .memory = {.mean = kGiB, .peak = 2.0 * kGiB, .timeline = {1, 2, NAN, 4}},
          .programs = {{name, 120, kGiB, 3}, {"(too brief to name)", 30, {}, {}, true}},
          .recorder_cpu = {.total = 0.015, .mean = 0.0002},
          .recorder_bytes = 3.0 * kMiB,
          .lower_bounds = {{"memory.peak_bytes", "a reason"}}};
}

TEST(Terminal, TheCompactSummary) {
  EXPECT_EQ(render_terminal(example(), Detail::compact, {.width = 80}),
            R"(runmeter: make failed with exit code 2 after 1m 15s (run 01234567)
                                        mean        peak
  CPU     ███████████▁▁▁▁▁▁▁▁▁▁▁  2.00 cores  4.00 cores  50% of 4 CPUs (cgroup)
  Memory  ▃▃▃▃▃▃▅▅▅▅▅      █████    1.00 GiB   ≥2.00 GiB  25% of 8.00 GiB

  program                 CPU        largest
  make                 2m 00s  80%  1.00 GiB
  (too brief to name)  30.0 s  20%

  ≥ Lower bound: a reason.
  The CPU quota ran out in 25% of its periods.
  Recording took 15 ms of CPU (0.02% of a core) and 3.00 MiB for 103 samples.
)");
}

TEST(Terminal, NoLineIsWiderThanTheScreen) {
  const std::vector reports = {example(), example("日本語の長い名前" + std::string(90, 'x'))};
  for (size_t width = 10; width <= 160; ++width) {
    const auto text = render_terminal(reports[1], Detail::full, {width}) + render_terminal_list(reports, 0, {width});
    for (const auto line : split(text, '\n')) ASSERT_LE(display_width(line), width) << line;
  }
}

TEST(Render, NamesStayText) {
  const std::string name = "a\x1b[2J|<b>\n# \xff";
  const auto report = example(name);
  EXPECT_THAT(render_terminal(report, Detail::full, {}) + render_terminal_list({&report, 1}, 0, {}),
              Not(HasSubstr("\x1b")));
  const auto markdown = render_markdown(report);
  EXPECT_THAT(markdown, HasSubstr("\\|\\<b\\>"));
  EXPECT_THAT(markdown, Not(testing::AnyOf(HasSubstr("<b>"), HasSubstr("\n# "), HasSubstr("\x1b"))));
  EXPECT_EQ(nlohmann::json::parse(render_json(report, JsonLayout::one_line))["name"], "a\x1b[2J|<b>\n# \uFFFD");
}

TEST(Sparkline, GapsStayGaps) {
  EXPECT_EQ(sparkline(std::vector<float>{0, 4, NAN, 8}, 0, 4), "▁▅ █");
  EXPECT_EQ(sparkline(std::vector<float>{1, 1}, 8, 3), "▂▂▂");
}

TEST(Json, EveryUnknownFigureIsNullWithAReason) {
  const auto json = nlohmann::json::parse(render_json(analyse({}, {}, false), JsonLayout::indented));
  size_t figures = 0;
  for (const auto* section : {"cpu", "memory", "disk", "network", "faults", "tasks", "host", "recorder"}) {
    const auto flat = json[section].flatten();
    for (const auto& [pointer, value] : flat.items()) {
      auto figure = section + pointer;
      std::ranges::replace(figure, '/', '.');
      if (figure.find("limit") != std::string::npos || figure == "network.scope" || figure == "host.gpus") continue;
      EXPECT_TRUE(value.is_null()) << figure;
      EXPECT_TRUE(json["unavailable"].contains(figure)) << figure;
      ++figures;
    }
  }
  EXPECT_EQ(figures, json["unavailable"].size());
}

TEST(Docs, TheMetricReferenceIsTheCatalogue) {
  EXPECT_THAT(read_file(RUNMETER_SOURCE "/docs/metrics.md").value(), HasSubstr(render_catalogue()))
      << "Replace the table in docs/metrics.md with the output of: runmeter metrics";
}

}  // namespace
}  // namespace runmeter
