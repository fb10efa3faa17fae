#pragma once

#include <span>

#include "store/database.h"

namespace runmeter {

/// Each takes the schema to the next version. A released one never changes.
std::span<const char* const> migrations();

/// Brings the store to the last of `steps`, wholly or not at all. Refuses one that is newer.
void migrate(Database& database, std::span<const char* const> steps = migrations());

}  // namespace runmeter
