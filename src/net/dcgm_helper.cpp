#include "net/dcgm_helper.h"

#include <unistd.h>

#include "base/units.h"
#include "import/dcgm_scrape.h"
#include "net/http_client.h"
#include "os/clock.h"
#include "os/helper_process.h"

namespace runmeter {

void run_dcgm_helper(const PollSchedule& schedule, const std::string& url) {
  end_with_lifeline();
  auto client = HttpClient::open(url, "/metrics", {.body_bytes = 16 * kMiB, .timeout_ms = 5000});
  if (!client) {
    send_poll({.problem = client.error().message});
    _exit(1);
  }
  DcgmScrapes scrapes;
  while (true) {
    const auto text = client->get();
    const int64_t now_us = system_clock().monotonic_us();
    send_poll(text ? scrapes.read(*text, now_us) : GpuPoll{.monotonic_us = now_us, .problem = text.error().message});
    sleep_until(schedule.next_after(system_clock().monotonic_us()));
  }
}

}  // namespace runmeter
