#include <gmock/gmock.h>

#include "base/units.h"
#include "format/decoder.h"
#include "format/encoder.h"
#include "format/sample_codec.h"
#include "unit/property.h"

namespace runmeter {
namespace {

using testing::HasSubstr;

struct Decoded {
  Result<> status;
  Run run;
  std::vector<int64_t> numbers;
  std::vector<int64_t> cpu;
};

Decoded decode(std::string_view bytes, size_t piece_size = 4096) {
  Decoded decoded;
  Decoder decoder([&](const Run&, const Block& block) {
    for (size_t row = 0; row < block.rows(); ++row) {
      decoded.numbers.push_back(block.first_number + static_cast<int64_t>(row));
      decoded.cpu.push_back(block.columns.empty() ? 0 : block.columns[0].values[row]);
    }
  });
  for (size_t at = 0; at < bytes.size() && decoded.status; at += piece_size) {
    decoded.status = decoder.feed(bytes.substr(at, piece_size));
  }
  if (decoded.status) decoded.status = decoder.finish();
  decoded.run = decoder.run();
  return decoded;
}

Run full_run() {
  return {.identity = {"0123456789abcdef",
                       "name",
                       "project",
                       "parent",
                       {"make", ""},
                       {{"k", "v"}},
                       Target::cgroup,
                       5,
                       kSecond,
                       {1.5, kGiB, 2}},
          .machine = {{"host", "os", "6.1", "x86_64", "cpu", 2, kGiB, kGiB}, {0.5, 1, kMiB}},
          .series = {describe(Metric::cpu_total), describe(Metric::memory_peak, "device")},
          .programs = {{"cc", 7, kMiB, 3}, {"ld", 1, std::nullopt, 1}},
          .caveats = {{Caveat::Type::lower_bound, "key", "why"}},
          .events = {{Event::Type::oom_kill, 3, 1}},
          .ending = Ending{9, 0, std::nullopt},
          .digest = Digest{8, 9, {{4, 1.0, 2.0, 0.0, 0.5, {1, 2}}, {}}}};
}

/// A block of samples 0 to 3, then frames 4 to 7.
struct Example {
  std::string bytes;
  std::vector<size_t> sample_ends;

  Example() {
    Encoder().append_news(bytes, full_run());
    Block block;
    for (int64_t number = 0; number < 8; ++number) {
      const Sample sample{number, number * kSecond, {number * 1000, std::nullopt}};
      block.append(sample);
      if (number == 3) Encoder::append_block(bytes, block);
      if (number > 3) Encoder::append_frame(bytes, sample);
      if (number >= 3) sample_ends.resize(number + 1, bytes.size());
    }
    Encoder::append_close(bytes, full_run(), true);
  }
};

rc::Gen<Sample> any_sample() {
  const auto value = rc::gen::map(rc::gen::pair(rc::gen::inRange(0, 6), rc::gen::arbitrary<int64_t>()), [](auto pick) {
    const std::vector<std::optional<int64_t>> choices = {std::nullopt, INT64_MIN,        INT64_MAX,
                                                         pick.second,  pick.second % 99, pick.second % 9 * 4096};
    return choices[pick.first];
  });
  return rc::gen::map(rc::gen::resize(12, rc::gen::container<std::vector<std::optional<int64_t>>>(value)),
                      [](const auto& values) { return Sample{.time_us = std::ssize(values), .values = values}; });
}

TEST(Format, EverythingComesBackInPiecesOfAnySize) {
  for (const size_t piece_size : {1, 7, 4096}) {
    const auto decoded = decode(Example().bytes, piece_size);
    ASSERT_TRUE(decoded.status);
    EXPECT_TRUE(decoded.run == full_run());
    EXPECT_THAT(decoded.cpu, testing::ElementsAre(0, 1000, 2000, 3000, 4000, 5000, 6000, 7000));
  }
}

TEST(Format, AnySamplesSurviveFramesAndBlocks) {
  expect_property([] {
    Block block;
    for (const auto& sample : *rc::gen::nonEmpty(rc::gen::container<std::vector<Sample>>(any_sample()))) {
      Sample frame;
      decode_frame(encode_frame(sample), frame);
      RC_ASSERT(frame == sample);
      block.append(sample);
    }
    Block unpacked;
    decode_block(encode_block(block), unpacked);
    RC_ASSERT(unpacked == block);
  });
}

TEST(Format, CutAtEveryByteItGivesWhatIsWhole) {
  const Example example;
  for (size_t size = 0; size < example.bytes.size(); ++size) {
    const auto decoded = decode(example.bytes.substr(0, size));
    ASSERT_EQ(decoded.status.has_value(), size >= kFileHeaderSize) << size;
    EXPECT_EQ(decoded.numbers.size(),
              std::ranges::count_if(example.sample_ends, [&](size_t end) { return end <= size; }));
    EXPECT_FALSE(decoded.run.ending) << size;
  }
  EXPECT_TRUE(decode(example.bytes.substr(0, example.sample_ends.back() - 1)).run.damage.cut_short);
}

TEST(Format, DamageToAnyByteIsNoticedAndCostsOneRecord) {
  const Example example;
  for (size_t at = 0; at < example.bytes.size(); ++at) {
    if (at == kMagic.size() || at == kMagic.size() + 1) continue;  // the version
    auto bytes = example.bytes;
    bytes[at] = static_cast<char>(~bytes[at]);
    const auto decoded = decode(bytes);
    ASSERT_TRUE(decoded.status) << at;
    EXPECT_TRUE(decoded.run.damage != Damage{}) << at;
    EXPECT_THAT(decoded.numbers.size(), testing::AnyOf(4, 7, 8)) << at;
    for (size_t row = 0; row < decoded.cpu.size(); ++row) EXPECT_EQ(decoded.cpu[row], decoded.numbers[row] * 1000);
  }
}

TEST(Format, LostSamplesAreCountedAndRepeatedOnesDropped) {
  std::string bytes;
  Encoder().append_news(bytes, full_run());
  for (const int64_t number : {0, 1, 1, 0, 5}) Encoder::append_frame(bytes, {number, number, {number}});
  const auto decoded = decode(bytes);
  EXPECT_THAT(decoded.numbers, testing::ElementsAre(0, 1, 5));
  EXPECT_EQ(decoded.run.damage.missing_samples, 3);
}

TEST(Format, NonsenseBehindAGoodChecksumHarmsNothingElse) {
  expect_property([](const std::string& payload) {
    const Example example;
    auto bytes = example.bytes.substr(0, example.sample_ends.back());
    append_record(bytes, static_cast<RecordType>(*rc::gen::inRange(0, 14)), payload);
    Encoder::append_close(bytes, full_run(), false);
    const auto decoded = decode(bytes);
    RC_ASSERT(decoded.numbers.size() >= 8U);
    RC_ASSERT(decoded.run.ending == full_run().ending);
  });
}

TEST(Format, OtherFilesGetAClearMessage) {
  auto newer = Example().bytes;
  newer[kMagic.size()] = 2;
  EXPECT_THAT(decode(newer).status.error().message, HasSubstr("newer runmeter (format version 2;"));
  EXPECT_EQ(decode("").status.error().message, "the file is empty");
  EXPECT_EQ(decode("hi").status.error().message, "not a runmeter recording");
  EXPECT_EQ(decode(std::string(9999, 'x')).status.error().message, "not a runmeter recording");
}

TEST(Format, OnlyChangedProgramsAreWrittenAgain) {
  auto run = full_run();
  Encoder encoder;
  std::string bytes;
  encoder.append_news(bytes, run);
  const size_t before = bytes.size();
  run.programs[1].cpu_us = 99;
  encoder.append_news(bytes, run);
  EXPECT_EQ(bytes.find("cc", before), std::string::npos);
  EXPECT_TRUE(decode(bytes).run.programs == run.programs);
  run.programs.erase(run.programs.begin());
  encoder.append_news(bytes, run);
  EXPECT_TRUE(decode(bytes).run.programs == run.programs);
}

}  // namespace
}  // namespace runmeter
