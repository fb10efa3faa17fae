// runmeterd holds whatever uses the network, so that runmeter need not link it. Users type only runmeter.

#include <unistd.h>

#include <exception>
#include <string>
#include <vector>

#include "net/dcgm_helper.h"
#include "os/file.h"

int main(int argc, char** argv) try {
  using namespace runmeter;
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 4 && words[0] == "scrape") {
    if (const auto schedule = PollSchedule::from_words(std::span(words).subspan(1)))
      run_dcgm_helper(*schedule, words[3]);
  }
  static_cast<void>(
      write_all(STDERR_FILENO, "runmeterd is started by runmeter; see runmeter --help\n", "standard error"));
  return 2;
} catch (const std::exception&) {
  return 1;
}
