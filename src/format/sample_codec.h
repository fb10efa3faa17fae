#pragma once

// The two payloads that hold samples. The decoders throw on malformed input.

#include <string>
#include <string_view>

#include "model/samples.h"

namespace runmeter {

/// A live frame holds absolute values, so that losing one frame loses nothing else.
std::string encode_frame(const Sample& sample);
void decode_frame(std::string_view payload, Sample& sample);

std::string encode_block(const Block& block);
void decode_block(std::string_view payload, Block& block);

}  // namespace runmeter
