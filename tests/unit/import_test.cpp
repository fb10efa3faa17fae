#include "import/import.h"

#include <bit>
#include <csignal>

#include <gmock/gmock.h>

#include "analysis/analyse.h"
#include "analysis/judge.h"
#include "base/format.h"
#include "base/units.h"
#include "history/intake.h"
#include "import/spelling.h"
#include "unit/captures.h"
#include "unit/property.h"

namespace runmeter {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<ImportedRun> runs_in(std::string_view text) {
  auto imported = import_table(text, {.default_name = "file"});
  if (!imported) throw std::runtime_error(imported.error().message);
  return std::get<std::vector<ImportedRun>>(*imported);
}

ImportedSeries series_in(std::string_view text, std::vector<Label> mappings = {}) {
  auto imported = import_table(text, {.mappings = std::move(mappings)});
  if (!imported) throw std::runtime_error(imported.error().message);
  return std::get<ImportedSeries>(*imported);
}

Report report_of(ImportedSeries series) {
  encode_recording(series.run, series.samples);
  return analyse(series.run, series.run.digest.value(), false);
}

std::string refusal_of(std::string_view text, std::vector<Label> mappings = {}) {
  const auto imported = import_table(text, {.mappings = std::move(mappings)});
  return imported ? "accepted" : imported.error().message;
}

TEST(ImportRuns, HoweverTheFileWasSaved) {
  const auto clean =
      runs_in("task,start,runtime_s,cpu_percent,peak_rss_bytes\nalign,2024-03-14T10:00:00Z,1234.5,98.5,1500000000\n");
  ASSERT_EQ(clean.size(), 1);
  EXPECT_EQ(clean[0].started_unix_us, 1'710'410'400 * kSecond);
  EXPECT_EQ(clean[0].duration_s, 1234.5);
  EXPECT_EQ(clean[0].mean_cores, 0.985);
  EXPECT_EQ(clean[0].peak_bytes, 1.5e9);
  for (const auto* saved :
       {"\xEF\xBB\xBFsep=;\r\nRuns of March;;\r\n\r\nTask;Start;Runtime (s);CPU percent;Peak RSS bytes;;\r\n;;;;\r\n"
        "align;14.03.2024 10:00;1.234,5;98,5;1.500.000.000;;\r\nTotal;;1.234,5;;1.500.000.000\r\n",
        "\"PEAK_RSS_BYTES\",\"task\",start,runtime_s,cpu_percent\r\"1,500,000,000\", align ,3/14/2024 10:00 "
        "AM,\"1,234.5\",98.5%",
        "# exported\ntask\tstart\truntime_s\tcpu_percent\tpeakRssBytes\nalign\t14 Mar 2024 11:00 +0100\t20m "
        "34.5s\t98.5\t1.5E+09\n# end\n",
        "task|start|runtime_s|cpu_percent|peak_rss_bytes\nalign|45365.416666667|00:20:34.5|98.5|"
        "1\u00a0500\u00a0000\u00a0000\n"
        "task|start|runtime_s|cpu_percent|peak_rss_bytes\nalign|1710410400|1234.5|98.5|1500000000\n"}) {
    const auto runs = runs_in(saved);
    ASSERT_EQ(runs.size(), 1) << saved;
    EXPECT_EQ(runs[0].id, clean[0].id) << saved;
  }
}

TEST(ImportRuns, OnlyThePeakIsNeededAndEqualRowsAreRunsOfTheirOwn) {
  const auto runs = runs_in("peak_rss_bytes\n5000000\n5000000\n7000000");
  ASSERT_EQ(runs.size(), 3);
  EXPECT_NE(runs[0].id, runs[1].id);
  EXPECT_EQ(runs[2].name, "file");
  EXPECT_FALSE(runs[2].duration_s);
  EXPECT_EQ(runs_in("peak_rss_bytes\n5000000\n")[0].id, runs[0].id);
}

TEST(ImportRuns, AJobMayBeNamedLikeATotalOrAComment) {
  EXPECT_EQ(runs_in("task,peak_rss_bytes\n#1 run,1000\nother,2000\nsum,9000\n").size(), 3);
}

TEST(ImportRuns, WhatIsWrongOrAmbiguousIsNamed) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "empty"},
           {"a,b\n1,2\n", "no header with peak_rss_bytes"},
           {"peak_rss_bytes\n", "no rows"},
           {std::string("p\0e\0", 4), "UTF-8"},
           {"title\npeak_rss_bytes,task\n5000,a\n\nlots,b\n", "line 5, column peak_rss_bytes: 'lots'"},
           {"peak_rss_bytes\n-5000\n", "line 2"},
           {"peak_rss_bytes\n1e30\n", "line 2"},
           {"peak_rss_bytes,task\n5000,a,b\n", "line 2 has 3 fields"},
           {"task,peak_rss_bytes,runtime_s\na,50", "line 2 is cut short"},
           {"peak_rss_bytes,task\n5000,\"a\n6000,b\n", "line 2: a quotation mark"},
           {"peak_rss_bytes,peak_rss_bytes\n5000,6000\n", "two columns"},
           {"peak_rss_bytes;runtime_s\n5000;1.234\n", "decimals or thousands"},
           {"peak_rss_bytes,start\n5000,01/02/2024\n", "the day or the month"},
           {"peak_rss_bytes,start\n5000,2024-02-30\n", "is not a time"},
           {"task_id\tname\n1\ta\n", "no peak_rss"}}) {
    EXPECT_THAT(refusal_of(text), HasSubstr(cause)) << text;
  }
}

TEST(ImportRuns, OtherCellsSettleWhatIsAmbiguous) {
  EXPECT_EQ(runs_in("peak_rss_bytes;runtime_s\n5000;1.234\n5000;2.5\n")[0].duration_s, 1.234);
  EXPECT_EQ(runs_in("peak_rss_bytes;runtime_s;cpu_percent\n5000;1.234;2,5\n")[0].duration_s, 1234);
  EXPECT_EQ(
      format_utc(runs_in("peak_rss_bytes,start\n5000,01/02/2024\n5000,13/02/2024\n")[0].started_unix_us).substr(0, 10),
      "2024-02-01");
}

TEST(ImportRuns, AnyBytesAreReadOrRefused) {
  expect_property([] {
    std::string text = *rc::gen::elementOf(std::vector<std::string>{"name,start,realtime,peak_rss,tag,exit\n",
                                                                    "JobID|MaxRSS|ReqMem|Elapsed|NTasks|JobName\n",
                                                                    "unix_s;cpu_percent;gpu.utilization_ppm[1];x\n"});
    const std::vector<std::string> pieces = {",", ";", "|", "\n", "\n",  "\"",   "1", "9e17", "0",
                                             ".", "-", ":", "G",  "(a)", "\xff", " ", "1.0",  "2024-01-02"};
    for (const auto& piece : *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces))) text += piece;
    const auto imported = import_table(text, {});
    RC_ASSERT(imported || !imported.error().message.empty());
  });
}

TEST(Spelling, NumbersComeBackFromEitherHabit) {
  expect_property([] {
    const int whole = *rc::gen::inRange(1, 1000);
    const int thousands = *rc::gen::inRange(0, 1000);
    const int hundredths = *rc::gen::inRange(0, 100);
    const auto wanted = parse_number(format("{}{:03}.{:02}", whole, thousands, hundredths));
    RC_ASSERT(read_number(format("{},{:03}.{:02}", whole, thousands, hundredths)).value == wanted);
    RC_ASSERT(read_number(format("{}.{:03},{:02}", whole, thousands, hundredths)).value == wanted);
    RC_ASSERT(read_number(format("{} {:03},{:02}", whole, thousands, hundredths)).value == wanted);
  });
}

TEST(ImportNextflow, ReadableAndRawUnitsAgree) {
  const auto readable = runs_in(
      "task_id\thash\tname\tstatus\texit\tsubmit\tduration\trealtime\t%cpu\tpeak_rss\n"
      "1\tab/12\tALIGN (s1)\tCOMPLETED\t0\t2024-03-14 10:00:00.500\t1h 4m\t1h 3m 5s\t398.5%\t1.5 GB\n"
      "2\tab/13\tALIGN (s2)\tFAILED\t137\t2024-03-15 10:00:00.000\t2s\t450ms\t-\t-\n"
      "3\tab/14\tALIGN (s3)\tRUNNING\t-\t2024-03-15 10:00:00.000\t-\t-\t-\t-\n");
  const auto raw = runs_in(
      "task_id,hash,tag,name,status,exit,submit,realtime,%cpu,peak_rss\n"
      "1,ab/12,s1,x,y,ALIGN (s1,x,y),CACHED,0,1710410400500,3785000,398.5,1610612736\n");
  ASSERT_EQ(readable.size(), 2);
  for (const auto& run : {readable[0], raw.at(0)}) {
    EXPECT_EQ(run.id, readable[0].id);
    EXPECT_EQ(run.name, "ALIGN");
    EXPECT_EQ(run.duration_s, 3785);
    EXPECT_EQ(run.started_unix_us, 1'710'410'400'500'000);
    EXPECT_EQ(run.peak_bytes, 1.5 * kGiB);
    EXPECT_EQ(run.mean_cores, 3.985);
  }
  EXPECT_EQ(readable[1].ending.exit_code, 137);
  EXPECT_FALSE(readable[1].peak_bytes || readable[1].ending.out_of_memory);
}

TEST(ImportSacct, TasksAddUpAndEachNodeIsSizedAlone) {
  const auto runs = runs_in(
      "JobID|State|ExitCode|Elapsed|TotalCPU|MaxRSS|NTasks|NNodes|AllocCPUS|ReqMem|JobName\n"
      "1|COMPLETED|0:0|01:00:00|03:30:00|||1|4|1280Mc|a|b\n"
      "1.0|COMPLETED|0:0|01:00:00|03:30:00|1G|4|1|4||a\n"
      "2|FAILED|1:0|1-00:00:00|30:00.500|||2|8|10Gn|wide\n"
      "2.batch|FAILED|1:0|1-00:00:00|00:01.000|100M|1|1|4||batch\n"
      "2.0|OUT_OF_MEMORY|0:125|1-00:00:00|29:59.500|2G|8|2|8||wide\n"
      "3|PENDING|0:0|00:00:00|00:00:00|||1|1|1G|waits\n"
      "4|CANCELLED by 7|0:0|00:00:00|00:00:00|||1|1|1G|never ran\n");
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0].name, "a|b");
  EXPECT_EQ(runs[0].peak_bytes, 4 * kGiB);
  EXPECT_EQ(runs[0].request.memory_bytes, 5 * kGiB);
  EXPECT_EQ(runs[0].mean_cores, 3.5);
  EXPECT_TRUE(runs[1].ending.out_of_memory);
  EXPECT_EQ(runs[1].peak_bytes, (8 * kGiB) + (100 * kMiB));
  EXPECT_TRUE(runs[1].request == (Request{.cpus = 4, .memory_bytes = 10 * kGiB}));
  EXPECT_TRUE(runs[1].layout == (Layout{.nodes = 2, .tasks = 4}));
}

TEST(ImportSacct, OnlyStepsThatOverlapAddUp) {
  const auto peak = [](const char* second_start) {
    return runs_in(format("JobID|Start|End|MaxRSS|NTasks|\n1|2024-01-01T00:00:00|2024-01-01T02:00:00|||\n"
                          "1.0|2024-01-01T00:00:00|2024-01-01T01:00:00|1G|1|\n1.1|2024-01-01T{}:00|2024-01-01T02:00:00|"
                          "2G|1|\n",
                          second_start))
        .at(0)
        .peak_bytes;
  };
  EXPECT_EQ(peak("01:00"), 2 * kGiB);
  EXPECT_EQ(peak("00:30"), 3 * kGiB);
}

TEST(ImportSacct, AJobIsTheSameWhicheverFieldsWereAskedFor) {
  const auto few = runs_in("JobID|Elapsed|MaxRSS|NodeList\n7|01:00:00|1G|n[1-3,7],gpu-2\n").at(0);
  EXPECT_EQ(few.layout.nodes, 5);
  EXPECT_EQ(few.id, runs_in("JobID|JobName|Account|Start|ElapsedRaw|MaxRSS\n7|a|b|1700000000|3600|1G\n").at(0).id);
}

TEST(ImportSacct, WhatIsMissingIsSaid) {
  EXPECT_THAT(runs_in("JobID|Elapsed|MaxRSS|NTasks\n1|10:00||\n1.0|10:00|1G|1\n1.1|10:00|1G|1\n")[0].why_peak_is_low,
              HasSubstr("overlapped"));
  EXPECT_THAT(refusal_of("JobID|End|MaxRSS\n1|Unknown|1G\n"), HasSubstr("has ended"));
  EXPECT_THAT(refusal_of("JobID           JobName\n"), HasSubstr("--parsable2"));
  EXPECT_THAT(runs_in("JobID|MaxRSS|AllocCPUS\n1||8\n1.0|1G|8\n")[0].why_peak_is_low, HasSubstr("NTasks"));
  EXPECT_THAT(refusal_of("JobID|State|MaxRSS\n1|COMPLETED|\n"), HasSubstr("without -X"));
  EXPECT_THAT(refusal_of("JobID|State\n1|COMPLETED\n"), HasSubstr("add MaxRSS"));
}

TEST(ImportSeries, KeysMappingsAndOwnNames) {
  const auto series = series_in(
      "unix_s,cpu.total_us,rss,gpu.utilization_ppm[1],loss,steps,host\n"
      "1700000020,30000000,3072,,-1e-7,9007199254740993,n1\n"
      "1700000000,0,1024,0,0.1234567890123456,1,n1\n"
      "1700000010,10000000,2048,500000,,2,n1\n",
      {{"RSS", "memory.used_bytes:mib"}});
  EXPECT_EQ(std::bit_cast<double>(series.samples.columns.at(3).values[0]), 0.1234567890123456);
  EXPECT_THAT(series.samples.columns.at(3).known, ElementsAre(1, 0, 1));
  EXPECT_EQ(series.samples.columns.at(4).values[2], 9'007'199'254'740'993);
  const auto report = report_of(series);
  EXPECT_EQ(report.duration_s, 20);
  EXPECT_EQ(report.cpu.peak, 2);
  EXPECT_EQ(report.memory.peak, 3 * kGiB);
  EXPECT_EQ(report.gpu->utilization, 0.5);
  EXPECT_EQ(report.own_series.at(0).usage.latest, -1e-7);
  EXPECT_TRUE(report.identity.labels == (std::vector<Label>{{"host", "n1"}}));
}

TEST(ImportSeries, RatesAreSummedAndCountersStartAtZero) {
  const auto report =
      report_of(series_in("when,load,user,system\n2024-01-01 00:00,0,100,10\n2024-01-01 00:01,2,130,40\n",
                          {{"when", "unix_s"},
                           {"load", "disk.read_bytes:mib/s"},
                           {"user", "cpu.total_us:s"},
                           {"system", "cpu.total_us:s"}}));
  EXPECT_EQ(report.cpu.total, 60);
  EXPECT_EQ(report.disk_read.total, 120 * kMiB);
}

TEST(ImportSeries, AHoleInTheLogIsNotKnown) {
  const auto report =
      report_of(series_in("unix_s,gpu_percent,loss\n0,80,inf\n60,80,1\n120,80,2\n180,80,3\n36000,0,4\n"));
  EXPECT_DOUBLE_EQ(report.gpu->utilization.value(), 0.6);
  EXPECT_EQ(report.own_series.at(1).usage.peak, 4);
}

TEST(ImportSeries, FaultsAreNamed) {
  EXPECT_THAT(refusal_of("unix_s,x\n1,95\n", {{"x", "gpu.utilization_ppm"}}), HasSubstr(":percent"));
  EXPECT_THAT(refusal_of("unix_s,x\n1,1\n1,2\n"), HasSubstr("lines 2 and 3 have the same time"));
  EXPECT_THAT(refusal_of("unix_s,x\n1,1\n2,oops\n"), HasSubstr("line 3, column x"));
  EXPECT_THAT(refusal_of("unix_s,cpu.total_us\n1,5\n2,4\n"), HasSubstr("a counter only rises"));
  EXPECT_THAT(refusal_of("unix_s,x,y\n1,1,a\n2,1,b\n"), HasSubstr("--map 'y=skip'"));
  EXPECT_THAT(refusal_of("unix_s,x\n1,1\n", {{"y", "cpu.total_us"}}), HasSubstr("the file has unix_s, x"));
  EXPECT_THAT(refusal_of("unix_s,x\n1,1\n", {{"x", "cpu"}}), HasSubstr("no metric"));
  EXPECT_THAT(refusal_of("unix_s,x\n1,1\n", {{"x", "cpu.total_us:kib"}}), HasSubstr("no unit"));
}

TEST_F(CaptureTest, OfFourteenRealGpuJobsTheIdleOneIsCaught) {
  for (int number = 1; number <= 14; ++number) {
    const auto report = report_of(series_in(read_data(format("traces/series/gpu-ml-{:02}.csv", number))));
    const auto verdict = judge(report, {{}, {}, nullptr, {}});
    EXPECT_EQ(verdict.has("gpu-unused"), number == 9) << number;
    EXPECT_EQ(verdict.has("memory-growing"), number == 3 || number == 7 || number == 14) << number;
    EXPECT_EQ(verdict.advice->gpus, number == 9 ? 0 : 1);
  }
}

TEST_F(CaptureTest, RealTracesAndSacctOutputAreRead) {
  EXPECT_EQ(runs_in(read_data("traces/nextflow/ampliseq-trace.csv")).size(), 144);
  EXPECT_EQ(runs_in(read_data("traces/nextflow/sarek-trace.csv")).size(), 114);
  EXPECT_EQ(runs_in(read_data("traces/task-history-large.csv")).size(), 5609);
  EXPECT_EQ(runs_in(read_data("captures/sacct/all-fields-2020.txt")).at(0).peak_bytes, 77460 * kKiB);
  EXPECT_EQ(runs_in(read_data("captures/sacct/multinode-multiline-2023.txt")).size(), 3);
  const auto gpu_jobs = runs_in(read_data("captures/sacct/gpu-mixed-states-2025.txt"));
  EXPECT_TRUE(std::ranges::any_of(gpu_jobs, [](const auto& any) { return any.request.gpus == 1; }));
  const auto jobs = runs_in(read_data("captures/sacct/finished-2024.txt"));
  const auto job = std::ranges::find(jobs, 7164, &ImportedRun::duration_s);
  ASSERT_NE(job, jobs.end());
  EXPECT_EQ(job->peak_bytes, (10'121'984 + 112'488) * kKiB);
  EXPECT_EQ(job->request.memory_bytes, 10'000 * kMiB);
}

}  // namespace

}  // namespace runmeter
