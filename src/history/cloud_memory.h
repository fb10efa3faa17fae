#pragma once

// What the metadata service said of a machine. Homes are shared between machines, so each has its own file.

#include <string>

#include "base/result.h"
#include "model/run.h"

namespace runmeter {

/// An instance that is resized counts as another machine.
std::string cloud_memory_path(const std::string& home, const Hardware& hardware);

Result<> remember_cloud(const std::string& path, const Cloud& cloud);
Cloud recall_cloud(const std::string& path);

}  // namespace runmeter
