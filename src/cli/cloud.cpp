#include "base/escape.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "collect/hardware.h"
#include "history/cloud_memory.h"
#include "os/helper_process.h"
#include "record/find_cloud.h"
#include "render/json.h"
#include "render/words.h"

namespace runmeter {

int command_cloud_show(bool json) {
  const auto settings = load_settings();
  if (!settings) return complain(settings.error());
  const auto cloud = find_cloud(Root(), read_hardware(Root()), {}, *settings);
  if (json) return print(render_json(cloud));
  const auto words = describe(cloud);
  return print(words.empty() ? "Nothing says what this machine is rented as.\n" : printable(words) + '\n');
}

int command_cloud_detect(const std::string& endpoint, bool json) {
  const auto status = find_home().and_then([&](const std::string& home) {
    return run_daemon({"detect-cloud", cloud_memory_path(home, read_hardware(Root())), endpoint});
  });
  if (!status) return complain(status.error());
  return *status == 0 ? command_cloud_show(json) : *status;
}

}  // namespace runmeter
