#include "base/hash.h"

#include <xxhash.h>

#include "base/format.h"

namespace runmeter {

std::string stable_id(std::string_view text) { return format("{:016x}", XXH3_64bits(text.data(), text.size())); }

}  // namespace runmeter
