#pragma once

// The pipe from a GPU helper to the recorder. Both ends are of one release, so this is never stored.

#include <optional>
#include <string>
#include <string_view>

#include "model/gpu.h"

namespace runmeter {

std::string encode_poll(const GpuPoll& poll);
/// Removes the next whole poll, and any rubbish before it, from the front of `bytes`.
std::optional<GpuPoll> take_poll(std::string_view& bytes);

}  // namespace runmeter
