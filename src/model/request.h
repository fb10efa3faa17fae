#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/result.h"

namespace runmeter {

/// What the user says that the job was given.
struct Request {
  std::optional<double> cpus;
  std::optional<int64_t> memory_bytes;
  std::optional<int64_t> gpus;

  bool operator==(const Request&) const = default;
};

/// "cpu=4,memory=8G,gpu=1", in any order and with any of them left out.
Result<Request> parse_request(std::string_view text);

/// A size of at least 1 MiB.
Result<int64_t> parse_memory(std::string_view text);

/// A sampling interval from 0.1 to 60 seconds, as microseconds.
Result<int64_t> parse_interval(std::string_view text);

}  // namespace runmeter
