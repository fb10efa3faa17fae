#include "history/history.h"

#include <gmock/gmock.h>

#include "base/units.h"
#include "history/pruning.h"
#include "history/recording_reader.h"
#include "history/recording_writer.h"
#include "render/json.h"
#include "support/synthetic_run.h"
#include "support/temp_folder.h"

namespace runmeter {
namespace {

using testing::HasSubstr;

struct HistoryTest : testing::Test {
  TempFolder home;
  History history{home.path()};
  int64_t added = 0;

  std::string add(SyntheticRun shape) {
    shape.started_unix_us += ++added;
    EXPECT_TRUE(make_directory(history.folder()));
    auto path = history.path_of(History::entry_for({.id = shape.id, .started_unix_us = shape.started_unix_us}, false));
    write_synthetic_run(path, shape);
    return path;
  }
  [[nodiscard]] std::string find(const std::string& run) const {
    const auto path = history.find(run, std::nullopt);
    return path ? *path : path.error().message;
  }
};

std::string as_json(const Result<Report>& report) { return render_json(report.value(), JsonLayout::indented); }

TEST_F(HistoryTest, PackingShrinksALongRunAndChangesNoFigure) {
  const auto packed = add({.samples = 12'000});  // long enough to be repacked midway
  write_synthetic_run(home / "frames", {.samples = 12'000, .finished = false, .packed = false});
  const auto report = read_report(packed).value();
  const auto from_frames = read_report(home / "frames").value();
  EXPECT_EQ(report.samples, 12'000);
  EXPECT_TRUE(report.damage == Damage{});
  EXPECT_DOUBLE_EQ(report.cpu.mean.value(), 2);
  EXPECT_EQ(report.memory.timeline, from_frames.memory.timeline);
  EXPECT_EQ(as_json(read_report_quickly(packed)), as_json(report));
  EXPECT_LT(status_of(packed).value().size * 4, status_of(home / "frames").value().size);
  EXPECT_EQ(list_directory(history.folder()).value().size(), 1);
}

TEST_F(HistoryTest, NoSampleIsLostAtTheEdgesOfABlock) {
  for (const int64_t samples : {511, 512, 513, 1024, 1025})
    EXPECT_EQ(read_report(add({.samples = samples}))->samples, samples);
}

TEST_F(HistoryTest, AReaderFollowsARecordingThroughItsPacking) {
  const runmeter::Run run{.identity = {.id = "aa"}, .series = {describe(Metric::cpu_total)}};
  auto writer = RecordingWriter::create(home / "run").value();
  const auto reader = RecordingReader::open(home / "run").value();
  Block block;
  for (int64_t number = 0; number < 60'000; ++number) {
    const Sample sample{number, number * kSecond, {number * kSecond}};
    ASSERT_TRUE(writer->add_sample(run, sample));
    block.append(sample);
    if (block.rows() < Block::kUsualRows) continue;
    writer->add_block(run, block);
    block.clear();
    ASSERT_TRUE(reader->catch_up());
    ASSERT_TRUE(reader->recorder_alive());
    ASSERT_EQ(reader->digest().samples, number + 1);
  }
  EXPECT_LT(writer->size(), kMiB);
  EXPECT_THAT(RecordingWriter::create(home / "run").error().message, HasSubstr("being written"));
  writer.reset();
  ASSERT_TRUE(reader->catch_up());
  EXPECT_EQ(reader->report().state, State::lost);
  EXPECT_EQ(reader->report().samples, 60'000);
}

TEST_F(HistoryTest, ARunIsFoundByFileNameOrId) {
  EXPECT_THAT(find(""), HasSubstr("no runs in"));
  const auto first = add({.id = "dd11000000000000", .name = "build"});
  const auto second = add({.id = "dd22000000000000", .name = "build"});
  const auto third = add({.id = "0033000000000000", .name = "dd"});
  EXPECT_EQ(find(""), third);
  EXPECT_EQ(find("build"), second);
  EXPECT_EQ(find("dd"), third);
  EXPECT_EQ(find("DD1"), first);
  EXPECT_EQ(find(first), first);
  EXPECT_THAT(find("d"), HasSubstr("2 runs have an id that starts with 'd'"));
  EXPECT_THAT(find("nope"), HasSubstr("'nope' is no file"));
  EXPECT_FALSE(history.find("build", "another project"));
}

TEST_F(HistoryTest, PruningKeepsSummariesAndSparesNewAndRunningRuns) {
  const auto running = history.path_of(History::entry_for({.id = "ff", .started_unix_us = 1}, false));
  const auto oldest = add({.samples = 2000, .finished = false, .id = "00"});
  const auto writer = RecordingWriter::create(running).value();
  ASSERT_TRUE(writer->add_sample({}, {}));
  for (const auto* id : {"01", "02", "03"}) add({.samples = 2000, .id = id});
  auto before = read_report(oldest).value();
  home.write("runs/left.runmeter.packing", "x");

  EXPECT_EQ(prune(history, kGiB, "03", system_clock()), 0);
  EXPECT_FALSE(status_of(home / "runs/left.runmeter.packing"));
  const int64_t size = add_to_tally(history, 0).value();
  EXPECT_EQ(prune(history, size - 1, "03", system_clock()), 1);
  before.pruned = true;
  EXPECT_EQ(as_json(read_report(find("00"))), as_json(before));
  EXPECT_EQ(read_report(find("00"))->cpu.timeline, before.cpu.timeline);

  while (prune(history, 0, "03", system_clock()) > 0) continue;
  std::string kept_whole;
  const auto entries = history.entries().value();
  for (const auto& entry : entries) kept_whole += entry.summary ? "" : entry.id();
  EXPECT_EQ(kept_whole, "03ff");
  EXPECT_EQ(history.entries()->size(), 5);
}

TEST(StoredData, RecordingsOfFormatVersion1Open) {
  for (const std::string name : {"frames", "packed"}) {
    const auto report = read_report(RUNMETER_SOURCE "/tests/fixtures/v1-" + name + ".runmeter").value();
    EXPECT_EQ(std::tuple(report.identity.name, report.identity.project, report.exit_code),
              std::tuple(name, "fixtures", 3));
    EXPECT_EQ(report.samples, name == "frames" ? 11 : 554);
    EXPECT_TRUE(report.damage == Damage{});
    EXPECT_NEAR(report.memory.peak.value(), 100 * kMiB, kMiB);
    EXPECT_EQ(report.programs.at(0).name, "workload");
    EXPECT_DOUBLE_EQ(report.gpu.value().utilization.value(), 0.75);
    EXPECT_EQ(report.events.at(0).value, 31);
  }
}

TEST_F(HistoryTest, PruningLeavesANewerFormatAlone) {
  const std::string newer("\x89RUNMTR\n\x09\x00 unknown", 18);
  home.write("runs/20200101T000000.000000Z-aa.runmeter", newer);
  EXPECT_EQ(prune(history, 0, "", system_clock()), 0);
  EXPECT_EQ(home.read("runs/20200101T000000.000000Z-aa.runmeter"), newer);
}

}  // namespace
}  // namespace runmeter
