#pragma once

#include "config/settings.h"
#include "model/run.h"
#include "os/root.h"

namespace runmeter {

/// From the flags, then the settings, a remembered detection, the firmware and cloud-init. It uses no network.
Cloud find_cloud(const Root& root, const Hardware& hardware, Cloud flags, const Settings& settings);

}  // namespace runmeter
