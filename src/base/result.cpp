#include "base/result.h"

#include <system_error>

#include "base/format.h"

namespace runmeter {

tl::unexpected<Error> fail_with_code(int code, std::string_view context) {
  return fail(Error{.message = format("{}: {}", context, std::generic_category().message(code)), .code = code});
}

}  // namespace runmeter
