#include <cmath>
#include <csignal>

#include <gmock/gmock.h>

#include "analysis/analyse.h"
#include "analysis/programs.h"
#include "analysis/summarizer.h"
#include "base/format.h"
#include "base/units.h"
#include "unit/property.h"

namespace runmeter {
namespace {

using Points = std::vector<std::pair<double, std::optional<int64_t>>>;

SeriesDigest digest_of(Metric metric, const Points& points, size_t block_rows = 512) {
  const Run run{.series = {describe(metric)}};
  Summarizer summarizer;
  Block block;
  for (const auto& [seconds, value] : points) {
    block.append({.time_us = std::llround(seconds * kSecond), .values = {value}});
    if (block.rows() < block_rows) continue;
    summarizer.add(run, block);
    block.clear();
  }
  summarizer.add(run, block);
  return summarizer.digest().series.at(0);
}

Report report_of(Run run, const std::vector<std::pair<Metric, int64_t>>& totals, bool alive = false) {
  Digest digest{.samples = 2, .last_time_us = 100 * kSecond};
  for (const auto& [metric, total] : totals) {
    run.series.push_back(describe(metric));
    digest.series.push_back({.total = total});
  }
  return analyse(run, digest, alive);
}

std::string reason_for(const std::vector<Remark>& remarks, std::string_view figure) {
  const auto found = std::ranges::find(remarks, figure, &Remark::figure);
  return found == remarks.end() ? "" : found->reason;
}

TEST(Summarizer, ALateSampleIsDividedByTheMeasuredTime) {
  const auto cpu =
      digest_of(Metric::cpu_total, {{0, 0}, {0.1, 100'000}, {0.25, 250'000}, {0.3, 300'000}, {1, kSecond}});
  EXPECT_DOUBLE_EQ(cpu.peak.value(), kSecond);
  EXPECT_THAT(cpu.timeline, testing::Each(testing::FloatNear(kSecond, 1)));
}

TEST(Summarizer, RoundingInOneQuickSampleIsNoPeakButABurstAtTheEndIs) {
  Points points;
  for (int tenth = 0; tenth <= 20; ++tenth)
    points.emplace_back(tenth / 10.0, (tenth * 100'000) + (tenth == 9 ? 20'000 : 0));
  EXPECT_LT(digest_of(Metric::cpu_total, points).peak, 1.05 * kSecond);
  points.emplace_back(2.25, 3 * kSecond);
  EXPECT_GT(digest_of(Metric::cpu_total, points).peak, 2.5 * kSecond);
}

TEST(Summarizer, GaugesAreWeightedByTime) {
  const auto memory = digest_of(Metric::memory_used, {{0, {}}, {0.1, 1000}, {0.2, 1000}, {10, 100}});
  EXPECT_DOUBLE_EQ(memory.mean.value(), 118);
  EXPECT_EQ(memory.peak, 1000);
}

TEST(Summarizer, AGapKeepsTheTotalAndInventsNoRate) {
  const auto sent = digest_of(Metric::network_sent, {{0, 0}, {10, 10}, {20, {}}, {30, {}}, {40, 9000}, {50, 9010}});
  EXPECT_EQ(sent.total, 9010);
  EXPECT_TRUE(std::isnan(sent.timeline.at(2)));
  EXPECT_DOUBLE_EQ(sent.mean.value(), 9010 / 50.0);
}

TEST(Summarizer, NothingKnownIsNotZero) {
  EXPECT_TRUE(digest_of(Metric::cpu_total, {{0, {}}, {1, {}}}) == SeriesDigest{});
}

TEST(Summarizer, BlockSizeChangesNothingAndTheMeanMatchesTheTotal) {
  expect_property([](const std::vector<std::pair<uint16_t, uint32_t>>& steps) {
    Points points = {{0, 0}, {1, 0}};
    for (const auto& [milliseconds, rise] : steps) {
      points.emplace_back(points.back().first + ((milliseconds + 1) / 1000.0), points.back().second.value() + rise);
    }
    const auto digest = digest_of(Metric::disk_write, points);
    RC_ASSERT(digest == digest_of(Metric::disk_write, points, *rc::gen::inRange<size_t>(1, 9)));
    const auto total = static_cast<double>(digest.total.value());
    RC_ASSERT(std::abs((digest.mean.value() * points.back().first) - total) <= total * 1e-9);
    RC_ASSERT(digest.peak.value() >= digest.mean.value());
  });
}

TEST(Analyse, TheTightestLimitWins) {
  const runmeter::Run run{.identity = {.request = {.cpus = 4, .memory_bytes = 512 * kMiB}},
                          .machine = {{.vcpus = 64, .memory_bytes = 128 * kGiB},
                                      {.quota_cores = 1.5, .allowed_cpus = 8, .memory_bytes = kGiB}}};
  const auto report = report_of(run, {});
  EXPECT_EQ(report.cpu_limit.value().amount, 1.5);
  EXPECT_EQ(report.cpu_limit.value().source, Limit::Source::cgroup);
  EXPECT_EQ(report.memory_limit.value().amount, 512 * kMiB);
  EXPECT_EQ(report.memory_limit.value().source, Limit::Source::request);
}

TEST(Analyse, OutOfMemoryNeedsBothTheKillAndTheCounter) {
  const auto killed = [](Ending ending, int64_t kills) {
    return report_of({.ending = ending}, {{Metric::cgroup_oom_kills, kills}}).oom_killed;
  };
  EXPECT_EQ(killed({.signal = SIGKILL}, 1), true);
  EXPECT_EQ(killed({.exit_code = 137}, 1), true);
  EXPECT_EQ(killed({.exit_code = 137}, 0), false);
  EXPECT_EQ(killed({.exit_code = 0}, 1), false);
  EXPECT_EQ(report_of({.ending = Ending{.signal = SIGKILL}}, {}).oom_killed, std::nullopt);
}

TEST(Analyse, WithoutAnEndingARunIsRunningOrLost) {
  EXPECT_EQ(report_of({}, {}, true).state, State::running);
  const auto lost = report_of({}, {{Metric::cpu_total, kSecond}});
  EXPECT_EQ(lost.state, State::lost);
  EXPECT_EQ(lost.duration_s, 100);
  EXPECT_THAT(reason_for(lost.lower_bounds, "cpu.seconds"), testing::HasSubstr("stops before"));
}

TEST(Analyse, WorkDoneByADaemonIsPointedOut) {
  const auto remark = [](const char* program, int64_t host_seconds) {
    return reason_for(report_of({.programs = {{.name = program}}, .ending = Ending{100 * kSecond, 0}},
                                {{Metric::cpu_total, kSecond}, {Metric::host_cpu_busy, host_seconds * kSecond}})
                          .lower_bounds,
                      "cpu.seconds");
  };
  EXPECT_THAT(remark("docker", 400), testing::HasSubstr("docker hands work to a daemon"));
  EXPECT_EQ(remark("docker", 3), "");
  EXPECT_EQ(remark("sleep", 400), "");
}

TEST(Programs, RowsAreBoundedAddUpAndKeepTheLargest) {
  std::vector<Program> programs = {{.name = "ld", .cpu_us = 1, .peak_bytes = 9 * kGiB}};
  for (int index = 1; index <= 100; ++index) programs.push_back({format("p{}", index), index * kSecond, kMiB, 1});
  const auto rows = rank_programs(programs, 6000);
  EXPECT_LE(rows.size(), 27);
  EXPECT_EQ(rows.front().name, "p100");
  EXPECT_THAT(rows, testing::Contains(testing::Field(&ProgramUse::name, "ld")));
  EXPECT_EQ(rows.back().name, "(too brief to name)");
  double sum = 0;
  for (const auto& row : rows) sum += row.cpu_seconds;
  EXPECT_NEAR(sum, 6000, 1e-6);
}

}  // namespace
}  // namespace runmeter
