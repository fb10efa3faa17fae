#pragma once

#include <string>

namespace runmeter {

/// CPU per sample beside prmon and a bare probe.
void bench_sampling();
/// What eight fake GPUs add to a sample.
void bench_gpus();
/// Wrapping `true` beside GNU time, and the commands that read the history.
void bench_commands();

void print_line(const std::string& line);

}  // namespace runmeter
