#pragma once

#include "model/run.h"
#include "os/root.h"

namespace runmeter {

/// What the firmware tells of the machine's vendor and type.
Cloud read_firmware(const Root& root);

/// From Slurm's and torchrun's variables.
Layout read_own_layout();

}  // namespace runmeter
