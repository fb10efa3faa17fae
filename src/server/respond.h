#pragma once

#include "http/message.h"
#include "render/json_values.h"

namespace runmeter {

inline HttpResponse respond(const Json& json, int status = 200) {
  return {status, dump(json, JsonLayout::one_line) + '\n'};
}

}  // namespace runmeter
