#include <unistd.h>

#include "base/format.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/input.h"
#include "config/settings.h"
#include "history/price_store.h"
#include "import/price_table.h"
#include "os/helper_process.h"
#include "prices/built_in.h"
#include "render/json.h"
#include "render/terminal_verdict.h"

namespace runmeter {
namespace {

int tell_size(const std::string& home) {
  const auto store = PriceStore::open(home);
  if (!store) return complain(store.error());
  const auto& catalogue = store->catalogue();
  return print(format("The catalogue has {} for {}.\n", format_count(catalogue.rows(), "row", "rows"),
                      format_count(catalogue.types(), "type of server", "types of server")));
}

}  // namespace

int command_prices_find(const ServerQuery& query, bool json) {
  const auto home = find_home();
  const auto store = home ? PriceStore::open(*home) : PriceStore();
  if (!store) return complain(store.error());
  const auto offers = store->catalogue().find(query);
  if (offers.empty()) notify("no server fits: " + explain_no_match(store->catalogue(), query.market));
  const bool spot = query.market.spot;
  return print(json ? render_json(offers, spot) : render_terminal(offers, spot, style_for(STDOUT_FILENO)));
}

int command_prices_import(const std::string& path) {
  const auto home = find_home();
  if (!home) return complain(home.error());
  const auto text = read_input(path);
  if (!text) return complain(text.error());
  // The built-in table lends its sizes, but not its prices: a catalogue holds what the user put in it.
  PriceList sizes;
  for (const auto& offer : built_in_catalogue().find({.limit = SIZE_MAX}))
    sizes.set_size(offer.vendor, offer.instance_type, offer.size);
  const auto stored = change_prices(*home, std::move(sizes), [&](PriceList& list) -> Result<> {
    const auto unsized = import_prices(*text, list);
    if (!unsized) return fail(format("{}: {}", path, unsized.error().message));
    if (*unsized > 0) notify(format("left out {} whose type has no known size", format_count(*unsized, "row", "rows")));
    return {};
  });
  return stored ? tell_size(*home) : complain(stored.error());
}

int command_prices_update(const Market& market, const std::string& mirror) {
  const auto home = find_home();
  if (!home) return complain(home.error());
  const auto status = run_daemon({"update-prices", *home, market.vendor, market.region, mirror});
  if (!status) return complain(status.error());
  return *status == 0 ? tell_size(*home) : *status;
}

}  // namespace runmeter
