#pragma once

#include <optional>

#include "analysis/report.h"

namespace runmeter {

/// Nothing if the host was not measured.
std::optional<Sharing> assess_sharing(const Report& report);

}  // namespace runmeter
