#include <gmock/gmock.h>

#include "base/escape.h"
#include "base/scan.h"
#include "base/units.h"
#include "unit/property.h"

namespace runmeter {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Units, SizesAsPeopleTypeThem) {
  for (const auto* text : {"8G", "8g", "8GB", "8 GiB", "8Gi", " 8192M ", "8.0gb", "8589934592"}) {
    EXPECT_EQ(parse_bytes(text), 8 * kGiB) << text;
  }
  for (const auto* text : {"", "G", "-1G", "8X", "1,5G", "1.2.3", "99999999999T"}) {
    EXPECT_THAT(parse_bytes(text).error().message, HasSubstr("is not a size")) << text;
  }
}

TEST(Units, Durations) {
  EXPECT_EQ(parse_duration("0.1"), 100'000);
  EXPECT_EQ(parse_duration("250ms"), 250'000);
  EXPECT_EQ(parse_duration("2H"), 7200 * kSecond);
  EXPECT_FALSE(parse_duration("nan"));
}

TEST(Units, RoundingCarriesIntoTheNextUnit) {
  EXPECT_EQ(format_bytes(999), "999 B");
  EXPECT_EQ(format_bytes(1023.9 * kMiB), "1.00 GiB");
  EXPECT_EQ(format_seconds(0.9996), "1.00 s");
  EXPECT_EQ(format_seconds(59.97), "1m 00s");
  EXPECT_EQ(format_seconds(3599.7), "1h 00m");
  EXPECT_EQ(format_seconds(7 * 86400), "7d 00h");
  EXPECT_EQ(format_percent(0.00001), "<0.01%");
  EXPECT_EQ(format_utc(1'800'000'000'000'001), "2027-01-15T08:00:00.000001Z");
}

TEST(Scan, KeysMatchWholeAtTheStartOfALine) {
  const auto* text = "SwapCached: 1 kB\nCached_x 2\nCached:   3 kB\nbad -5\nhuge: 9223372036854775807 kB";
  EXPECT_EQ(find_count(text, "Cached"), 3072);
  EXPECT_EQ(find_count(text, "bad"), std::nullopt);
  EXPECT_EQ(find_count(text, "huge"), std::nullopt);
  EXPECT_EQ(find_value("model name\t: EPYC 9B45\n", "model name"), "EPYC 9B45");
}

TEST(Escape, NothingSteersTheTerminal) {
  EXPECT_EQ(printable("a\x1b[2Jb\n\xff\xc2\x9b日本"), "a\uFFFD[2Jb\uFFFD\uFFFD\uFFFD日本");
  EXPECT_EQ(escape_markdown("a|b <i> [x](y) `z`"), "a\\|b \\<i\\> \\[x\\](y) \\`z\\`");
}

TEST(Escape, WidthCountsColumns) {
  EXPECT_EQ(display_width("日本▁a"), 6);
  EXPECT_EQ(clip("日本語です", 6), "日本…");
  EXPECT_THAT(wrap("one two three abcdefghij", 7), ElementsAre("one two", "three", "abcdefg", "hij"));
}

TEST(Escape, AnyBytesWrapWithinTheWidth) {
  expect_property([](const std::string& bytes) {
    const auto width = *rc::gen::inRange<size_t>(2, 40);
    const auto text = printable(bytes);
    RC_ASSERT(printable(text) == text);
    RC_ASSERT(display_width(clip(text, width)) <= width);
    for (const auto& line : wrap(text, width)) RC_ASSERT(display_width(line) <= width);
  });
}

}  // namespace
}  // namespace runmeter
