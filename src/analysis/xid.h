#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace runmeter {

enum class Culprit : uint8_t { program, hardware, driver, unclear };

struct XidMeaning {
  std::string_view event;
  Culprit culprit = Culprit::unclear;
};

/// After NVIDIA's XID catalogue. The culprit is the usual one, not a proof.
XidMeaning explain_xid(int64_t code);
std::string_view name_of(Culprit culprit);
/// "XID 31: a GPU page fault, which points to the program".
std::string describe_xid(int64_t code);

}  // namespace runmeter
