#include "format/gpu_wire.h"

#include "format/framing.h"
#include "format/message.h"

namespace runmeter {

template <>
struct Schema<GpuIdentity> {
  static void fields(auto& field, auto& message) {
    field(1, message.id);
    field(2, message.card_id);
    field(3, message.aliases);
    field(4, message.name);
    field(5, message.vendor);
    field(6, message.index);
    field(7, message.node);
    field(8, message.unified);
    field(9, message.reports_xids);
    field(10, message.pods);
    field(11, message.batch_jobs);
  }
};

template <>
struct Schema<GpuProcess> {
  static void fields(auto& field, auto& message) {
    field(1, message.pid);
    field(2, message.memory_bytes);
    field(3, message.utilization);
    field(4, message.through_mps);
  }
};

template <>
struct Schema<GpuReading> {
  static void fields(auto& field, auto& message) {
    field(1, message.values);
    field(2, message.rejected);
    field(3, message.lists_processes);
    field(4, message.processes);
    field(5, message.failure);
  }
};

template <>
struct Schema<GpuXid> {
  static void fields(auto& field, auto& message) {
    field(1, message.device_id);
    field(2, message.code);
  }
};

template <>
struct Schema<GpuPoll> {
  static void fields(auto& field, auto& message) {
    field(1, message.monotonic_us);
    field(2, message.devices);
    field(3, message.readings);
    field(4, message.xids);
    field(5, message.problem);
  }
};

std::string encode_poll(const GpuPoll& poll) {
  std::string bytes;
  append_record(bytes, RecordType::of_helper, encode_message(poll));
  return bytes;
}

std::optional<GpuPoll> take_poll(std::string_view& bytes) {
  for (auto piece = next_piece(bytes); piece.status != Piece::Status::incomplete; piece = next_piece(bytes)) {
    bytes.remove_prefix(piece.size);
    if (piece.status != Piece::Status::record) continue;
    GpuPoll poll;
    if (!decodes([&] { poll = decode_message<GpuPoll>(piece.payload); })) continue;
    for (auto& reading : poll.readings) reading.values.resize(kGpuFields);
    return poll;
  }
  return std::nullopt;
}

}  // namespace runmeter
