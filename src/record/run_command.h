#pragma once

#include <functional>
#include <string>
#include <vector>

#include "record/options.h"

namespace runmeter {

/// Runs and records `command`, hands the outcome to `present`, and ends this process as the command ended.
[[noreturn]] void run_command(const std::vector<std::string>& command, RecordOptions options,
                              const std::function<void(const Outcome&)>& present);

}  // namespace runmeter
