#pragma once

#include <memory>

#include "collect/source.h"

namespace runmeter {

// Bytes pass through partitions, volumes, bonds and bridges on their way, and each layer counts them. These sources
// count one layer, chosen by what sysfs says of a device and never by its name.

std::unique_ptr<Source> make_disk_source(const System& system);
std::unique_ptr<Source> make_network_source(const System& system);

}  // namespace runmeter
