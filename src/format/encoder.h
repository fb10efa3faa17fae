#pragma once

#include <string>
#include <vector>

#include "model/run.h"
#include "model/samples.h"

namespace runmeter {

/// Turns a growing Run into the bytes of one recording. Each call appends to `out`.
class Encoder {
 public:
  /// Whatever `run` has gained since the previous call, ahead of the samples that refer to it. The first call starts
  /// the file.
  void append_news(std::string& out, const Run& run);

  static void append_frame(std::string& out, const Sample& sample);
  static void append_block(std::string& out, const Block& block);
  /// The ending, if `run` has one. A digest spares `list` the samples, which only pays where they are many.
  static void append_close(std::string& out, const Run& run, bool with_digest);

 private:
  void append_programs(std::string& out, const std::vector<Program>& programs);

  bool started_ = false;
  Machine machine_;
  size_t series_ = 0;
  size_t caveats_ = 0;
  size_t events_ = 0;
  size_t phase_marks_ = 0;
  int64_t unrecorded_phases_ = 0;
  std::vector<Program> programs_;
  std::vector<GpuDevice> gpus_;
  std::vector<CacheUse> caches_;
};

/// A whole recording of `run` with its digest in place of its samples.
std::string encode_pruned(const Run& run);

}  // namespace runmeter
