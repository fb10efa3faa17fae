#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/cloud.h"
#include "model/past_run.h"

namespace runmeter {

void append_past_run(std::string& out, const PastRun& run);
/// The whole records among `bytes`, which may begin anywhere in an index.
std::vector<PastRun> decode_past_runs(std::string_view bytes);

std::string encode_cloud(const Cloud& cloud);
/// Empty if the bytes are damaged.
Cloud decode_cloud(std::string_view bytes);

}  // namespace runmeter
