#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "base/format.h"
#include "base/units.h"
#include "end_to_end/fixture.h"

namespace runmeter {
namespace {

using testing::HasSubstr;

/// Answers requests for /metrics on loopback with the same bytes, or with none at all.
class MockExporter {
 public:
  explicit MockExporter(std::string response) : response_(std::move(response)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener_.descriptor(), generic, size) != 0 || listen(listener_.descriptor(), 8) != 0)
      throw std::runtime_error("cannot listen");
    getsockname(listener_.descriptor(), generic, &size);
    url = format("127.0.0.1:{}", ntohs(address.sin_port));
    if (!response_.empty()) server_ = std::jthread([this] { serve(); });
  }
  MockExporter(const MockExporter&) = delete;
  MockExporter& operator=(const MockExporter&) = delete;
  ~MockExporter() { shutdown(listener_.descriptor(), SHUT_RDWR); }

  static std::string ok(const std::string& body) { return "HTTP/1.0 200 OK\r\n\r\n" + body; }

  std::string url;

 private:
  void serve() const {
    while (const File client{accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC), "client"}) {
      std::string request;
      if (!client.read_next(request, 4096) || !request.starts_with("GET /metrics ")) continue;
      send(client.descriptor(), response_.data(), response_.size(), MSG_NOSIGNAL);
    }
  }

  std::string response_;
  File listener_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "listener"};
  std::jthread server_;
};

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
  const MockExporter exporter(MockExporter::ok(kScrape));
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
  const MockExporter exporter(MockExporter::ok(kScrape));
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
      {MockExporter::ok("<html>\xff{{\"\n"), "holds no DCGM metrics"},
      {MockExporter::ok(std::string(17 * kMiB, '#')), "larger than the limit of 16.0 MiB"}};
  for (const auto& [response, reason] : faults) {
    const MockExporter exporter(response);
    auto report = scrape("http://user:hunter2@" + exporter.url, {});
    EXPECT_EQ(report["gpu"], nullptr);
    EXPECT_THAT(report["unavailable"].value("gpu", ""), HasSubstr(reason));
    EXPECT_THAT(report.dump(), testing::Not(HasSubstr("hunter2")));
    EXPECT_GE(report["samples"], 5);
  }
}

TEST_F(Dcgm, WithoutRunmeterdItSaysSo) {
  const MockExporter exporter("");
  std::filesystem::copy(kRunmeter, folder.path());
  const auto finished = run_to_end({folder / "runmeter", "run", "--dcgm", exporter.url, "--", "/bin/sleep", "0.2"},
                                   options({.environment = {"PATH=/nonexistent"}}));
  EXPECT_EQ(finished.code, 0);
  EXPECT_THAT(finished.err, HasSubstr("runmeterd is not installed"));
}

TEST_F(Dcgm, DoctorNamesTheFieldsToAdd) {
  const MockExporter exporter(MockExporter::ok(kScrape));
  EXPECT_THAT(runmeter({"doctor", "--dcgm", exporter.url}).out,
              HasSubstr("counters file: DCGM_FI_PROF_PIPE_TENSOR_ACTIVE"));
}

}  // namespace
}  // namespace runmeter
