#pragma once

#include "model/ci_job.h"
#include "model/run.h"

namespace runmeter {

/// Sets the key, the rank and the user. `identity` has its target, parent, layout and CI job.
void place_in_fleet(Identity& identity, const Variables& variables);

}  // namespace runmeter
