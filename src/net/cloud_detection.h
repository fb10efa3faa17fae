#pragma once

#include <string>

#include "base/result.h"
#include "model/cloud.h"

namespace runmeter {

/// Asks the metadata service at `endpoint` in each vendor's way, past any proxy.
Result<Cloud> detect_cloud(const std::string& endpoint);

}  // namespace runmeter
