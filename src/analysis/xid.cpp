#include "analysis/xid.h"

#include <algorithm>
#include <array>

#include "base/format.h"

namespace runmeter {
namespace {

using enum Culprit;

struct Known {
  int64_t code;
  XidMeaning meaning;
};

constexpr auto kKnown = std::to_array<Known>({
    {8, {"the GPU stopped making progress", unclear}},
    {11, {"a bad command stream", program}},
    {13, {"an engine exception, such as an illegal instruction or address", program}},
    {31, {"a GPU page fault", program}},
    {32, {"a bad command stream", program}},
    {43, {"processing stopped after a software fault", program}},
    {45, {"clean-up after an earlier error or a killed process", unclear}},
    {48, {"a double-bit memory error", hardware}},
    {62, {"an internal controller halted", driver}},
    {63, {"a memory row was remapped", hardware}},
    {64, {"remapping a memory row failed", hardware}},
    {68, {"a video decoder exception", program}},
    {69, {"an engine class error", program}},
    {74, {"an NVLink error", hardware}},
    {79, {"the GPU dropped off the bus", hardware}},
    {92, {"many single-bit memory errors", hardware}},
    {94, {"a contained memory error", hardware}},
    {95, {"an uncontained memory error", hardware}},
    {109, {"a context switch timed out", unclear}},
    {119, {"the GPU's system processor timed out", driver}},
    {120, {"an error in the GPU's system processor", driver}},
    {140, {"an unrecovered memory error", hardware}},
    {143, {"the GPU failed to initialise", driver}},
    {144, {"an NVLink error", hardware}},
    {149, {"an NVLink error", hardware}},
    {150, {"an NVLink error", hardware}},
    {154, {"the recovery needed for another XID has changed", unclear}},
});

}  // namespace

XidMeaning explain_xid(int64_t code) {
  const auto* known = std::ranges::find(kKnown, code, &Known::code);
  return known == kKnown.end() ? XidMeaning{"a fault that NVIDIA's XID catalogue describes"} : known->meaning;
}

std::string_view name_of(Culprit culprit) {
  constexpr std::array kNames = {"program", "hardware", "driver", "unclear"};
  return kNames.at(static_cast<size_t>(culprit));
}

std::string describe_xid(int64_t code) {
  const auto [what, culprit] = explain_xid(code);
  return format("XID {}: {}{}", code, what,
                culprit == unclear ? "" : format(", which points to the {}", name_of(culprit)));
}

}  // namespace runmeter
