#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace runmeter {

/// What one source can and cannot read on this machine.
struct Checkup {
  enum class Status : uint8_t { ok, partial, absent, failed };

  std::string source;
  Status status = Status::ok;
  std::vector<std::string> reads;
  std::vector<std::string> lacks;
  std::string detail;
  std::string fix;
};

}  // namespace runmeter
