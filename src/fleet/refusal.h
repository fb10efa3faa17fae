#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "base/format.h"

namespace runmeter {

/// A request that is not carried out, with the HTTP status that says why.
struct Refusal : std::runtime_error {
  Refusal(int http_status, const std::string& message) : std::runtime_error(message), status(http_status) {}

  int status;
};

inline constexpr size_t kLongestName = 1024;

/// Of a project, a worker or a user, which go into paths and queries.
inline void expect_name(std::string_view what, std::string_view name) {
  if (name.empty() || name.size() > kLongestName || name.find('\0') != std::string_view::npos)
    throw Refusal(400, format("{} must be 1 to {} bytes of text", what, kLongestName));
}

}  // namespace runmeter
