#include "base/escape.h"
#include "base/format.h"
#include "cli/console.h"
#include "daemon/commands.h"
#include "net/delivery.h"

namespace runmeter {

int command_push(const std::string& server, const std::vector<std::string>& runs) {
  const History history(find_home().value_or("/nonexistent"));
  const Outbox outbox(history);
  ApiClient client(server);
  const auto tell = [](const std::string& line) { print(printable(line) + '\n'); };
  if (runs.empty()) {
    const auto [delivered, failed] = deliver_backlog(client, outbox, tell);
    if (delivered + failed == 0) tell(format("nothing is waiting for {}", server));
    return failed > 0 ? kFailure : 0;
  }
  int status = 0;
  for (const auto& run : runs) {
    const auto path = history.find(run, std::nullopt);
    const auto outcome = path.and_then([&](const std::string& found) { return deliver(client, outbox, found); });
    if (outcome) {
      tell(format("{}: {}", run, *outcome));
      continue;
    }
    status = complain({format("{} was not delivered to {}: {}", run, server, outcome.error().message)});
    if (path && (is_passing(outcome.error()) || outcome.error().code == 401)) break;
  }
  return status;
}

}  // namespace runmeter
