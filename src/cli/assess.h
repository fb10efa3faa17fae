#pragma once

#include "analysis/servers.h"
#include "record/assessor.h"

namespace runmeter {

/// With the settings, and the flags over them. Wrong settings are told of and ignored.
Assessor open_assessor(const MarketChoice& flags = {});
Assessor open_assessor(Settings settings, const MarketChoice& flags = {});

}  // namespace runmeter
