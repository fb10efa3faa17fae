#pragma once

#include <cstdint>
#include <string_view>

namespace runmeter {

enum class Culprit : uint8_t { program, hardware, driver, unclear };

struct XidMeaning {
  std::string_view event;
  Culprit culprit = Culprit::unclear;
};

/// After NVIDIA's XID catalogue. The culprit is the usual one, not a proof.
XidMeaning explain_xid(int64_t code);

}  // namespace runmeter
