#include <unistd.h>

#include <filesystem>

#include "base/format.h"
#include "base/units.h"
#include "end_to_end/fixture.h"
#include "support/mock_server.h"

namespace runmeter {
namespace {

using testing::HasSubstr;

MockServer::Answer exporting(const std::string& response) {
  if (response.empty()) return {};
  return [=](const std::string& request) { return request.starts_with("GET /metrics ") ? response : ""; };
}

constexpr const char* kScrape = R"(DCGM_FI_DEV_GPU_UTIL{gpu="0",UUID="GPU-a"} 10
DCGM_FI_DEV_GPU_UTIL{gpu="1",UUID="GPU-b",hpc_job="77"} 80
DCGM_FI_DEV_POWER_USAGE{gpu="1",UUID="GPU-b",hpc_job="77"} 250.5
DCGM_FI_PROF_SM_OCCUPANCY{gpu="0",UUID="GPU-a"} 0.35
DCGM_FI_DEV_CLOCKS_EVENT_REASONS{gpu="1",UUID="GPU-b"} 72
)";

class Dcgm : public EndToEnd {
 public:
  [[nodiscard]] Json scrape(const std::string& url, const Words& variables) const {
    // A driver that does not start hides any real GPU.
    folder.write("no-gpus", "init=9");
    const Words driver = {"FAKE_NVML=no-gpus", "LD_LIBRARY_PATH=" + kBinaries + "/fake-nvml-old"};
    const auto finished = wrap({"sleep", "0.8"}, {"--dcgm", url}, {.environment = driver + variables});
    EXPECT_EQ(finished.code, 0) << finished.err;
    return show();
  }
};

TEST_F(Dcgm, TheJobsDeviceIsReportedDeviceWide) {
  const MockServer exporter(exporting(MockServer::ok(kScrape)));
  for (const auto& variables : {Words{"CUDA_VISIBLE_DEVICES=1"}, Words{"SLURM_JOB_ID=77"},
                                Words{"SLURM_JOB_GPUS=1", "CUDA_VISIBLE_DEVICES=0"}}) {
    auto report = scrape(exporter.url, variables);
    auto gpu = report["gpu"];
    EXPECT_EQ(std::tuple(gpu["devices"], gpu["device_wide"], gpu["throttle_cause"]), std::tuple(1, true, "thermal"))
        << variables[0];
    EXPECT_NEAR(gpu["utilization"], 0.8, 1e-6);
    EXPECT_NEAR(gpu["power_watts"], 250.5, 1e-6);
    EXPECT_EQ(gpu["throttled_by"]["hardware_slowdown"], 0);
    EXPECT_EQ(gpu["xid_errors"], nullptr);
    EXPECT_EQ(report["unavailable"]["gpu.sm_occupancy"], "dcgm-exporter does not export DCGM_FI_PROF_SM_OCCUPANCY");
    EXPECT_EQ(report["host"]["gpus"].size(), 2);
  }
}

TEST_F(Dcgm, ItSuppliesWhatTheDriverCannot) {
  const MockServer exporter(exporting(MockServer::ok(kScrape)));
  folder.write("gpus", "uuid=GPU-a util=60 total=100");
  auto gpu = scrape("http://" + exporter.url + "/metrics", {"CUDA_VISIBLE_DEVICES=0", "FAKE_NVML=gpus"})["gpu"];
  EXPECT_EQ(gpu["devices"], 1);
  EXPECT_NEAR(gpu["utilization"], 0.6, 0.1);
  EXPECT_NEAR(gpu["sm_occupancy"], 0.35, 1e-6);
}

TEST_F(Dcgm, ABadExporterIsNamedAndHarmsNothingElse) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"", "no answer before the job ended"},
      {"HTTP/1.0 503 Busy\r\n\r\n", "HTTP status 503"},
      {MockServer::ok("<html>\xff{{\"\n"), "holds no DCGM metrics"},
      {MockServer::ok(std::string(17 * kMiB, '#')), "larger than the limit of 16.0 MiB"}};
  for (const auto& [response, reason] : faults) {
    const MockServer exporter(exporting(response));
    auto report = scrape("http://user:hunter2@" + exporter.url, {});
    EXPECT_EQ(report["gpu"], nullptr);
    EXPECT_THAT(report["unavailable"].value("gpu", ""), HasSubstr(reason));
    EXPECT_THAT(report.dump(), testing::Not(HasSubstr("hunter2")));
    EXPECT_GE(report["samples"], 5);
  }
}

TEST_F(Dcgm, WithoutRunmeterdItSaysSo) {
  const MockServer exporter({});
  std::filesystem::copy(kRunmeter, folder.path());
  const auto finished = run_to_end({folder / "runmeter", "run", "--dcgm", exporter.url, "--", "/bin/sleep", "0.2"},
                                   options({.environment = {"PATH=/nonexistent"}}));
  EXPECT_EQ(finished.code, 0);
  EXPECT_THAT(finished.err, HasSubstr("runmeterd is not installed"));
}

TEST_F(Dcgm, DoctorNamesTheFieldsToAdd) {
  const MockServer exporter(exporting(MockServer::ok(kScrape)));
  EXPECT_THAT(runmeter({"doctor", "--dcgm", exporter.url}).out,
              HasSubstr("counters file: DCGM_FI_PROF_PIPE_TENSOR_ACTIVE"));
}

}  // namespace
}  // namespace runmeter
