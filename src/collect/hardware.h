#pragma once

#include "model/run.h"
#include "os/root.h"

namespace runmeter {

/// All but the storage, which SpaceSource measures.
Hardware read_hardware(const Root& root);

}  // namespace runmeter
