#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "format/framing.h"
#include "model/run.h"
#include "model/samples.h"

namespace runmeter {

/// Reads a recording that arrives in pieces of any size, in bounded memory. Damage is stepped over and counted.
class Decoder {
 public:
  /// Gets the samples in order. The run holds the descriptors of their series by then.
  using BlockHandler = std::function<void(const Run&, const Block&)>;

  /// Without a handler, samples are checked but not unpacked.
  explicit Decoder(BlockHandler on_block = {}) : on_block_(std::move(on_block)) {}

  /// Fails only for what is not a recording, or is one of a newer format.
  Result<> feed(std::string_view bytes);
  /// Says that no more bytes will come.
  Result<> finish();

  [[nodiscard]] const Run& run() const { return run_; }

 private:
  Result<> read_file_header();
  void read_record(RecordType type, std::string_view payload);
  void read_series(std::string_view payload);
  void read_programs(std::string_view payload);
  void read_pruned(std::string_view payload);
  bool accept_samples(int64_t first_number, std::span<const int64_t> times_us);
  void flush_frames();

  BlockHandler on_block_;
  Run run_;
  std::string pending_;
  bool past_header_ = false;
  int64_t next_number_ = 0;
  int64_t last_time_us_ = 0;
  Sample frame_;
  Block frames_;
  Block block_;
};

}  // namespace runmeter
