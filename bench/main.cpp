#include <cstdio>
#include <exception>
#include <string_view>

#include "base/format.h"
#include "benchmarks.h"
#include "collect/hardware.h"
#include "render/words.h"

void runmeter::print_line(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

int main(int argc, char** argv) try {
  using namespace runmeter;
  const std::string_view name = argc > 1 ? argv[1] : "all";
  if (name != "all" && name != "recorder" && name != "commands" && name != "gpu") {
    print_line("choose from: recorder (which includes commands), commands, gpu");
    return 2;
  }
  const auto hardware = read_hardware(Root());
  print_line(format("{}, Linux {}\n", describe(hardware), hardware.kernel));
  if (name == "all" || name == "recorder") bench_sampling();
  if (name == "all" || name == "gpu") bench_gpus();
  if (name != "gpu") bench_commands();
  return 0;
} catch (const std::exception& error) {
  runmeter::print_line(error.what());
  return 1;
}
