#include <cstdlib>

#include "base/format.h"
#include "base/units.h"
#include "benchmarks.h"
#include "os/environment.h"
#include "support/temp_folder.h"
#include "timing.h"

namespace runmeter {

void bench_verdict() {
  const auto data = get_variable("RUNMETER_TEST_DATA");
  if (!data) {
    print_line("verdict is skipped: RUNMETER_TEST_DATA is not set");
    return;
  }
  const TempFolder home;
  setenv("RUNMETER_HOME", home.path().c_str(), 1);
  const Words rented = {"--vendor", "aws", "--region", "us-east-1", "--instance-type", "m7i.2xlarge"};
  const auto prices = *data + "/prices/servers.csv";
  const auto tasks = *data + "/traces/task-history.csv";
  const auto compare = [&](const std::string& catalogue) {
    compare_wrapping(format("`true`, {}", catalogue).c_str(), rented);
    compare_wrapping(format("`sleep 0.06` with a verdict, {}", catalogue).c_str(), rented, {"/bin/sleep", "0.06"}, 100);
  };
  print_line("| wrapping | runmeter | GNU time | ratio |\n|---|--:|--:|--:|");
  compare("built-in prices");
  time_once({kRunmeter, "prices", "import", prices});
  compare("87,574 rows");

  print_line("\n| command | time | resident |\n|---|--:|--:|");
  time_reading("`prices import`, 87,574 rows", {"prices", "import", prices});
  time_reading("`prices find --cpus 4 --memory 16G`", {"prices", "find", "--cpus", "4", "--memory", "16G"});
  time_reading("`prices find --gpus 8 --gpu-memory 80G --spot`",
               {"prices", "find", "--gpus", "8", "--gpu-memory", "80G", "--spot"});
  time_reading("`prices find --region nowhere`, which reads every row", {"prices", "find", "--region", "nowhere"});
  time_reading("`advise --history`, all 385 jobs of 24,325 runs", {"advise", "--history", tasks});
  print_line(format("| `import` of those runs | {} | |", format_seconds(time_once({kRunmeter, "import", tasks}))));
  time_reading("the same again, which adds nothing", {"import", tasks});
  time_reading("`advise NAME` among them", {"advise", "PREPARE_GENOME:GUNZIP_GTF"});
  time_reading("`check`, a job with 1,000 runs", {"check", "true"});
}

}  // namespace runmeter
