#pragma once

#include "gpu/probe.h"
#include "os/root.h"

namespace runmeter {

bool has_amd_card(const Root& root);
/// In ROCm's order where its driver is loaded.
GpuProbes find_amd_cards(const Root& root);

}  // namespace runmeter
