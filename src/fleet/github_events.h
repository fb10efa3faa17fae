#pragma once

#include <vector>

#include "render/json_values.h"

namespace runmeter {

/// The events that a `workflow_job` webhook stands for. Throws a Refusal.
std::vector<Json> events_from_github(const Json& payload);

}  // namespace runmeter
