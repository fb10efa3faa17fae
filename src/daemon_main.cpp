// runmeterd holds whatever uses the network, so that runmeter need not link it. Users type only runmeter.

#include <unistd.h>

#include <exception>
#include <string>
#include <vector>

#include "base/escape.h"
#include "history/cloud_memory.h"
#include "net/cloud_detection.h"
#include "net/dcgm_helper.h"
#include "net/price_update.h"
#include "os/file.h"

namespace runmeter {
namespace {

void tell(const std::string& message) {
  static_cast<void>(write_all(STDERR_FILENO, "runmeter: " + printable(message) + '\n', "standard error"));
}

int conclude(const Result<>& result) {
  if (!result) tell(result.error().message);
  return result ? 0 : 1;
}

int serve_request(const std::vector<std::string>& words) {
  if (words.size() == 4 && words[0] == "scrape") {
    if (const auto schedule = PollSchedule::from_words(std::span(words).subspan(1)))
      run_dcgm_helper(*schedule, words[3]);
  }
  if (words.size() == 5 && words[0] == "update-prices")
    return conclude(update_prices(words[1], {.vendor = words[2], .region = words[3]}, words[4], tell));
  if (words.size() == 3 && words[0] == "detect-cloud")
    return conclude(
        detect_cloud(words[2]).and_then([&](const Cloud& cloud) { return remember_cloud(words[1], cloud); }));
  tell("runmeterd is started by runmeter; see runmeter --help");
  return 2;
}

}  // namespace
}  // namespace runmeter

int main(int argc, char** argv) try {
  return runmeter::serve_request({argv + 1, argv + argc});
} catch (const std::exception& error) {
  return runmeter::conclude(runmeter::fail(error.what()));
}
