#include <unistd.h>

#include <stdexcept>

#include "base/format.h"
#include "base/units.h"
#include "benchmarks.h"
#include "history/recording_reader.h"
#include "support/child.h"
#include "support/temp_folder.h"

namespace runmeter {
namespace {

constexpr int kSeconds = 30;

/// CPU per sample of the recorder with its helper, by its own count. That includes the fake library's work.
double measure(int gpus, std::string_view figures) {
  const TempFolder folder;
  std::string script;
  for (int index = 0; index < gpus; ++index) {
    script += format(
        "uuid=GPU-{} name=H100 total=81559 used=60000 util=97 watts=650 limit=700 temp=70 clock=1980 "
        "reasons=0x4 capped=20 nvlink=900000 procs=1:60000:97 {}\n",
        index, figures);
  }
  folder.write("gpus", script);
  Words variables = {"RUNMETER_HOME=" + folder.path(), "FAKE_NVML=gpus"};
  if (gpus > 0) variables.push_back(format("LD_LIBRARY_PATH={}/fake-nvml-new", kBinaries));
  const Child recorder(
      {kRunmeter, "run", "--request", format("gpu={}", gpus), "-o", "run", "--", kWorkload, "crowd", "1", "0", "100"},
      {.environment = variables, .directory = folder.path()});
  usleep(4500 * kMillisecond);
  const auto before = read_report(folder / "run").value();
  sleep(kSeconds);
  const auto after = read_report(folder / "run").value();
  if (std::ssize(after.host.gpus) != gpus) throw std::runtime_error("the fake GPUs were not all recorded");
  return (after.recorder_cpu.total.value_or(0) - before.recorder_cpu.total.value_or(0)) * 1000 /
         static_cast<double>(after.samples - before.samples);
}

}  // namespace

void bench_gpus() {
  print_line("| machine | CPU per sample | of it for GPUs |\n|---|--:|--:|");
  const double without = measure(0, "");
  print_line(format("| no GPU | {:.2f} ms | |", without));
  for (const auto& [label, figures] : {std::pair{"8 fake GPUs", "buffer occupancy=40 active=97"},
                                       {"the same, with a driver that keeps no history of its load", ""},
                                       {"the same, with no history and a load that swings", "duty=700"}}) {
    const double with = measure(8, figures);
    print_line(format("| {} | {:.2f} ms | {:.2f} ms |", label, with, with - without));
  }
  print_line("");
}

}  // namespace runmeter
