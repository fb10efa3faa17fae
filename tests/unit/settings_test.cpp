#include "config/settings.h"

#include <gmock/gmock.h>

#include "model/request.h"
#include "record/naming.h"
#include "support/temp_folder.h"

namespace runmeter {
namespace {

using testing::HasSubstr;

TEST(Request, InAnyOrderCaseAndSpacing) {
  const Request wanted{.cpus = 1.5, .memory_bytes = 8 * kGiB, .gpus = 1};
  EXPECT_EQ(parse_request("cpu=1.5,memory=8G,gpu=1"), wanted);
  EXPECT_EQ(parse_request(" GPUs=1, Mem = 8Gi ,,cpus=1500m,"), wanted);
}

TEST(Request, MistakesAreNamed) {
  EXPECT_THAT(parse_request("disk=1").error().message, HasSubstr("unknown resource 'disk'"));
  EXPECT_THAT(parse_request("cpu=0").error().message, HasSubstr("not a number of CPUs"));
  EXPECT_THAT(parse_request("gpu=0.5").error().message, HasSubstr("whole number"));
  EXPECT_THAT(parse_request("memory=8000").error().message, HasSubstr("give a unit"));
}

TEST(Settings, Tables) {
  const auto settings = parse_settings(
                            "[findings]\nwarm_up = \"2m\"\ngpu_low = 0.2\nignore = [\"cpu-unused\"]\n[cloud]\nvendor = "
                            "\"GCE\"\nspot = true\n[servers]\narch = \"any\"\n",
                            "f")
                            .value();
  EXPECT_EQ(settings.thresholds.warm_up, 120);
  EXPECT_EQ(settings.thresholds.gpu_low, 0.2);
  EXPECT_THAT(settings.thresholds.ignored, testing::ElementsAre("cpu-unused"));
  EXPECT_TRUE(settings.cloud == (Cloud{.vendor = "gcp", .spot = true}));
  EXPECT_EQ(settings.market.architecture, "any");
  EXPECT_THAT(parse_settings("[findings]\ngpu_low = 20\n", "f").error().message,
              HasSubstr("f:2: findings.gpu_low: '20' is not a share"));
  EXPECT_THAT(parse_settings("[findings]\nignore = [\"cpu\"]\n", "f").error().message, HasSubstr("'cpu' is no rule"));
  EXPECT_THAT(parse_settings("[cloud]\nsize = 1\n", "f").error().message, HasSubstr("cloud.size: no such setting"));
}

TEST(Interval, FromATenthToSixtySeconds) {
  EXPECT_EQ(parse_interval("0.1"), 100 * kMillisecond);
  EXPECT_EQ(parse_interval("1m"), 60 * kSecond);
  for (const auto* text : {"0", "0.09", "60.1", "-1", "soon"}) EXPECT_FALSE(parse_interval(text)) << text;
}

TEST(Settings, AsWindowsEditorsSaveThem) {
  const auto settings =
      parse_settings("\xEF\xBB\xBFproject = 'p'\r\n\r\ninterval = 5\r\nhistory_limit = \"2 GB\"", "f");
  ASSERT_TRUE(settings) << settings.error().message;
  EXPECT_EQ(settings->project, "p");
  EXPECT_EQ(settings->interval_us, 5 * kSecond);
  EXPECT_EQ(settings->history_limit_bytes, 2 * kGiB);
}

TEST(Settings, MistakesAreNamedWithTheirLine) {
  EXPECT_EQ(parse_settings("\nintervall = 5", "f").error().message, "f:2: intervall: no such setting");
  EXPECT_THAT(parse_settings("interval = 500", "f").error().message, HasSubstr("f:1: interval: '500' is not an"));
  EXPECT_THAT(parse_settings("history_limit = 2G", "f").error().message, HasSubstr("f:1: "));
}

TEST(Settings, ALimitThatLacksItsUnitPrunesNothing) {
  EXPECT_THAT(parse_settings("history_limit = 500", "f").error().message, HasSubstr("give a unit"));
  EXPECT_EQ(parse_settings("history_limit = 5_000_000_000", "f")->history_limit_bytes, 5'000'000'000);
}

TEST(Naming, SaysWhatRanAndKeepsSecretsOut) {
  const TempFolder folder;
  folder.write("train.py", "");
  EXPECT_EQ(default_name({"/usr/bin/make", "-j8"}), "make");
  EXPECT_EQ(default_name({"cargo", "test", "--token", "hunter2"}), "cargo test");
  EXPECT_EQ(default_name({"python3.12", "-u", folder / "train.py", "--key", "hunter2"}), "train.py");
  EXPECT_EQ(default_name({"env", "KEY=hunter2", "python", "-m", "pytest"}), "pytest");
  EXPECT_EQ(default_name({"sh", "-c", "echo hunter2"}), "sh");
  EXPECT_EQ(default_name({"npm", "hunter2"}), "npm");
  EXPECT_EQ(default_name({"env"}), "env");
}

TEST(Naming, TheProjectIsTheCheckout) {
  const TempFolder folder;
  folder.write("shop/.git/HEAD", "");
  EXPECT_EQ(default_project(folder / "shop/src/deep"), "shop");
  EXPECT_EQ(default_project("/nonexistent/data"), "data");
  EXPECT_EQ(default_project("/"), "default");
}

}  // namespace
}  // namespace runmeter
