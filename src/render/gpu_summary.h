#pragma once

#include "render/summary.h"

namespace runmeter {

/// Adds the alerts, facts and notes about GPUs. Their rows come with the other resources'.
void summarize_gpus(const Report& report, Detail detail, Summary& summary);

}  // namespace runmeter
