#pragma once

#include <memory>
#include <string>

#include "store/database.h"

namespace runmeter {

std::string database_path(const std::string& folder);

/// Makes the folder and the file if need be. `meters` gets each kind of statement.
std::unique_ptr<Database> open_sqlite(const std::string& folder, Meters& meters);

/// As the store stood at one moment, while a server goes on writing to it.
void back_up_sqlite(const std::string& folder, const std::string& destination);

}  // namespace runmeter
