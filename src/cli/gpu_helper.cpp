#include "cli/commands.h"
#include "cli/console.h"
#include "gpu/driver_helper.h"

namespace runmeter {

int command_gpu_helper(const std::vector<std::string>& words) {
  const auto schedule = PollSchedule::from_words(words);
  if (!schedule) return complain(schedule.error(), kBadUsage);
  run_driver_helper(*schedule);
}

}  // namespace runmeter
