#include <gmock/gmock.h>

#include "analysis/curves.h"
#include "base/format.h"
#include "base/scan.h"
#include "import/ninja_log.h"
#include "import/nix_log.h"
#include "record/job_messages.h"
#include "render/phase_table.h"
#include "support/scripted_job.h"
#include "unit/property.h"

namespace runmeter {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

constexpr int64_t kStart = 1'800'000'000 * kSecond;

/// As the recorder takes them, inside a phase "tool" with the id "p".
Report hear(const std::vector<JobMessage>& told) {
  ScriptedJob job(100);
  JobMessages messages(job.run);
  messages.take("id=p begin tool\n", {.time_us = 0, .unix_us = kStart});
  messages.take(to_lines(told) + "id=p end\n", {.time_us = 99 * kSecond, .unix_us = kStart + (99 * kSecond)});
  EXPECT_THAT(messages.complaints(), ElementsAre());
  return job.report();
}

std::vector<std::string> paths_of(const Report& report) {
  std::vector<std::string> paths;
  for (const auto& group : group_phases(report.phases)) paths.push_back(format("{} {}", group.path, group.seconds));
  return paths;
}

std::string target(int64_t from_ms, int64_t to_ms, std::string_view name, int64_t age_s = 0) {
  return format("{}\t{}\t{}\t{}\t{:x}", from_ms, to_ms, (kStart + (to_ms * 1000) - (age_s * kSecond)) * 1000, name,
                from_ms + to_ms);
}

std::vector<std::string> ninja_phases(const std::vector<std::string>& lines, int64_t ended_s) {
  NinjaLog log(kStart);
  for (const auto& line : lines) log.take(line);
  return paths_of(hear(log.to_phases("p", kStart + (ended_s * kSecond), 10)));
}

TEST(NinjaLog, TargetsArePhasesAndOneIsWaitedFor) {
  EXPECT_THAT(ninja_phases({"# ninja log v7", target(0, 2000, "src/CMakeFiles/app.dir/a.o"), target(0, 9000, "slow.o"),
                            target(9000, 10'000, "app"), target(9000, 10'000, "app.map")},
                           10),
              UnorderedElementsAre("tool 99", "tool / src/a.o 2", "tool / slow.o 9", "tool / app 1",
                                   "tool / waiting for slow.o 7"));
}

TEST(NinjaLog, EarlierBuildsAreLeftOut) {
  const auto fresh = target(0, 5000, "new.o");
  EXPECT_THAT(ninja_phases({target(0, 1000, "short.o", 600), fresh}, 5), ElementsAre("tool 99", "tool / new.o 5"));
  EXPECT_THAT(ninja_phases({target(0, 9000, "long.o", 600), fresh}, 5), ElementsAre("tool 99", "tool / new.o 5"));
  EXPECT_THAT(ninja_phases({target(0, 9000, "long.o", 600)}, 5), ElementsAre("tool 99"));
}

TEST(NinjaLog, TheStretchIsTheLongestInWhichOneTargetRanAlone) {
  expect_property([] {
    auto spans = *rc::gen::container<std::vector<std::pair<int, int>>>(
        *rc::gen::inRange<size_t>(2, 6), rc::gen::pair(rc::gen::inRange(0, 20), rc::gen::inRange(1, 20)));
    for (auto& [from, to] : spans) to += from;
    std::ranges::sort(spans, {}, &std::pair<int, int>::second);
    NinjaLog log(kStart);
    for (size_t index = 0; index < spans.size(); ++index)
      log.take(target(spans[index].first * 1000L, spans[index].second * 1000L, format("t{}", index)) +
               format("{}", index));
    int longest = 0;
    for (const auto& [from, to] : spans) {
      for (int second = from, alone = 0; second < to; ++second) {
        const auto running =
            std::ranges::count_if(spans, [&](auto& s) { return s.first <= second && second < s.second; });
        alone = running == 1 ? alone + 1 : 0;
        longest = std::max(longest, alone);
      }
    }
    const auto told = log.to_phases("p", kStart + (spans.back().second * kSecond), 1);
    RC_ASSERT(told[0].name.starts_with("waiting for") == (longest > 0 && longest * 20 >= spans.back().second));
    if (told[0].name.starts_with("waiting for"))
      RC_ASSERT(told[1].unix_us.value_or(0) - told[0].unix_us.value_or(0) == longest * kSecond);
  });
}

/// Each line comes a second after the last.
NixLog::Output translate(const std::vector<std::string>& lines, NixLog::Options options = {}) {
  options.phase_id = "p";
  NixLog log(options, kStart);
  int64_t now_us = kStart;
  for (const auto& line : lines) log.take(line, now_us += kSecond);
  log.finish(now_us);
  return log.take_output();
}

std::string begun(uint64_t id, int type, std::string_view fields = "", std::string_view text = "") {
  return format(R"(@nix {{"action":"start","id":{},"level":3,"type":{},"text":"{}","fields":[{}]}})", id, type, text,
                fields);
}
std::string stopped(uint64_t id) { return format(R"(@nix {{"action":"stop","id":{}}})", id); }
std::string result(uint64_t id, int type, std::string_view fields) {
  return format(R"(@nix {{"action":"result","id":{},"type":{},"fields":[{}]}})", id, type, fields);
}

TEST(NixLog, WorkBecomesNestedPhasesAndEachCacheIsCounted) {
  // As doubles, these two ids would be one.
  constexpr uint64_t kId = (uint64_t{1} << 60U) + 1;
  const auto output = translate({begun(1, 101, R"("https://me:secret@src.test/a.tar?key=secret")"),
                                 result(1, 105, "500,500,0,0"),
                                 stopped(1),
                                 begun(2, 109, R"("/s/h-lib","https://me:secret@cache.test")"),
                                 stopped(2),
                                 begun(3, 109, R"("/s/h-app","https://me:secret@cache.test")"),
                                 stopped(3),
                                 begun(kId, 108, R"("/s/h-lib","https://cache.test")"),
                                 begun(kId + 1, 100, R"("/s/h-lib","https://cache.test","local")"),
                                 begun(6, 101, R"("https://cache.test/nar/x.nar.xz")"),
                                 result(6, 105, "1000,1000,0,0"),
                                 stopped(6),
                                 result(kId + 1, 105, "4000,4000,0,0"),
                                 stopped(kId + 1),
                                 stopped(kId),
                                 begun(7, 105, R"("/s/h-app.drv","",1,1)", "building '/s/h-app.drv'"),
                                 result(7, 104, R"("buildPhase")"),
                                 result(7, 101, R"("\u001b[1mcc\u001b[0m app.c")"),
                                 stopped(7),
                                 "not Nix's"});
  EXPECT_EQ(output.text, "building '/s/h-app.drv'...\ncc app.c\nnot Nix's\n");
  const auto report = hear(output.messages);
  EXPECT_THAT(paths_of(report),
              UnorderedElementsAre("tool 99", "tool / evaluate 4", "tool / evaluate / fetch https://src.test/a.tar 2",
                                   "tool / query caches 2", "tool / substitute 7", "tool / substitute / copy lib 5",
                                   "tool / build app 3", "tool / build app / buildPhase 2"));
  EXPECT_THAT(report.caches, ElementsAre(CacheUse{"https://cache.test", 1, 1, 1000, 0, 2 * kSecond}));
}

TEST(NixLog, OnlyAFailedBuildShowsItsLog) {
  const auto output = translate({begun(1, 105, R"("/s/h-good.drv")"), result(1, 101, R"("fine")"), stopped(1),
                                 begun(2, 105, R"("/s/h-bad.drv")"), result(2, 101, R"("no such file")"), stopped(2),
                                 R"(@nix {"action":"msg","level":0,"msg":"error: builder for '/s/h-bad.drv' failed"})"},
                                {.build_logs = NixLog::BuildLogs::on_failure});
  EXPECT_EQ(output.text, "error: builder for '/s/h-bad.drv' failed\n       > no such file\n");
}

TEST(NixLog, RecordsInAnyOrderLeaveNoPhaseOpen) {
  expect_property([] {
    const auto line = rc::gen::exec([] {
      const auto id = *rc::gen::inRange<uint64_t>(0, 4);
      const auto fields =
          *rc::gen::element<std::string>("", "null", "-1", R"("/s/h-a","http://c","http://d")", R"("")");
      const int type = *rc::gen::inRange(100, 113);
      return *rc::gen::element(begun(id, type, fields), stopped(id), result(id, type, fields));
    });
    const auto messages = translate(*rc::gen::container<std::vector<std::string>>(line)).messages;
    RC_ASSERT(std::ranges::count(messages, JobMessage::Verb::begin, &JobMessage::verb) ==
              std::ranges::count(messages, JobMessage::Verb::end, &JobMessage::verb));
    for (const auto& message : messages) RC_ASSERT(parse_message(trim(to_line(message))).has_value());
  });
}

TEST(NixLog, ItsStatisticsAreCounters) {
  const auto told = to_lines(
      NixLog::read_statistics(R"({"cpuTime":1.5,"nrThunks":10,"nrFunctionCalls":20,"gc":{"totalBytes":4096}})"));
  EXPECT_EQ(told,
            "count nix.evaluation_cpu_ms 1500\ncount nix.thunks 10\ncount nix.function_calls 20\n"
            "count nix.allocated_bytes 4096\n");
  EXPECT_THAT(NixLog::read_statistics(""), ElementsAre());
}

TEST(CacheEvents, AddUpAndLeaveUnknownWhatNoToolSaid) {
  runmeter::Run run;
  JobMessages messages(run);
  messages.take("hits=2 stored=5 cache pip wheels\nhits=1 misses=1 seconds=2 stored=9 cache pip wheels\n", {});
  ASSERT_THAT(run.caches, ElementsAre(CacheUse{"pip wheels", 3, 1, std::nullopt, std::nullopt, 2 * kSecond, 9}));
  EXPECT_EQ(std::tuple(run.caches[0].hit_share(), run.caches[0].mean_latency_s()), std::tuple(0.75, 0.5));
  for (size_t index = 0; index < 100; ++index) messages.take(format("hits=1 cache c{}\n", index), {});
  EXPECT_EQ(run.caches.size(), kMaxCaches);
  EXPECT_THAT(messages.complaints(), Contains(HasSubstr("64 caches")));
  EXPECT_FALSE(parse_message("hits=-1 cache x"));
}

}  // namespace
}  // namespace runmeter
