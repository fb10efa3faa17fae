#pragma once

#include <span>
#include <string>

#include "base/format.h"

namespace runmeter {

inline std::string to_hex(std::span<const unsigned char> bytes) {
  std::string text;
  for (const auto byte : bytes) text += format("{:02x}", byte);
  return text;
}

}  // namespace runmeter
