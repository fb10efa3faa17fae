#include "format/index_codec.h"

#include "format/framing.h"
#include "format/schema.h"

namespace runmeter {

template <>
struct Schema<PastRun> {
  static void fields(auto& field, auto& message) {
    field(1, message.id);
    field(2, message.project);
    field(3, message.started_unix_us);
    field(4, message.fate);
    field(5, message.duration_s);
    field(6, message.mean_cores);
    field(7, message.peak_cores);
    field(8, message.given_cpus);
    field(9, message.cpu_profile);
    field(10, message.mean_bytes);
    field(11, message.peak_bytes);
    field(12, message.given_bytes);
    field(13, message.gpus);
    field(14, message.gpu_utilization);
    field(15, message.gpu_peak_bytes);
    field(16, message.gpu_total_bytes);
    field(17, message.gpu_preallocated);
    field(18, message.cpus_allotted);
    field(19, message.branch);
    field(20, message.of_pull_request);
  }
};

void append_past_run(std::string& out, const PastRun& run) {
  append_record(out, RecordType::past_run, encode_message(run));
}

std::vector<PastRun> decode_past_runs(std::string_view bytes) {
  std::vector<PastRun> runs;
  while (!bytes.empty()) {
    const auto piece = next_piece(bytes);
    // A write that was cut short has whole records behind it, inside the length that it claims.
    const bool whole = piece.status == Piece::Status::record;
    bytes.remove_prefix(whole ? piece.size : 1);
    if (whole && piece.type == RecordType::past_run)
      decodes([&] { runs.push_back(decode_message<PastRun>(piece.payload)); });
  }
  return runs;
}

std::string encode_cloud(const Cloud& cloud) {
  std::string out;
  append_record(out, RecordType::machine, encode_message(Machine{.cloud = cloud}));
  return out;
}

Cloud decode_cloud(std::string_view bytes) {
  Cloud cloud;
  if (const auto piece = next_piece(bytes); piece.status == Piece::Status::record)
    decodes([&] { cloud = decode_message<Machine>(piece.payload).cloud; });
  return cloud;
}

}  // namespace runmeter
