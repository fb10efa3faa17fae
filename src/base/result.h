#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <tl/expected.hpp>

namespace runmeter {

struct Error {
  std::string message;
  int code = 0;  // errno, where the system gave one
};

template <class T = void>
using Result = tl::expected<T, Error>;

inline tl::unexpected<Error> fail(Error error) { return tl::unexpected<Error>(std::move(error)); }
inline tl::unexpected<Error> fail(std::string message) { return fail(Error{.message = std::move(message)}); }

/// "CONTEXT: the system's words for CODE".
tl::unexpected<Error> fail_with_code(int code, std::string_view context);

}  // namespace runmeter
