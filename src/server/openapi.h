#pragma once

#include <string_view>

namespace runmeter {

/// docs/server/openapi.yaml, which the build embeds.
std::string_view openapi_text();

}  // namespace runmeter
