#pragma once

#include "model/ci_job.h"
#include "model/run.h"
#include "os/root.h"

namespace runmeter {

/// Sets the key, the rank and the user. `identity` has its target, parent, layout and CI job.
void place_in_fleet(Identity& identity, const Root& root, const Variables& variables);

}  // namespace runmeter
