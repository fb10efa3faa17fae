#include "cli/commands.h"
#include "cli/console.h"
#include "render/markdown.h"

namespace runmeter {

int command_metrics() { return print(render_catalogue()); }

}  // namespace runmeter
