#include "format/framing.h"

#include <algorithm>
#include <stdexcept>

#include <xxhash.h>

namespace runmeter {
namespace {

constexpr std::string_view kMarker = "\xA7R";
constexpr size_t kCheckedHeaderSize = 6;

void append_little_endian(std::string& out, uint64_t value, size_t size) {
  for (size_t byte = 0; byte < size; ++byte) out += static_cast<char>(value >> (8 * byte));
}

uint32_t read_little_endian(std::string_view bytes) {
  uint32_t value = 0;
  for (size_t byte = 0; byte < bytes.size(); ++byte) value |= uint32_t{static_cast<uint8_t>(bytes[byte])} << (8 * byte);
  return value;
}

uint32_t checksum(std::string_view bytes) { return static_cast<uint32_t>(XXH3_64bits(bytes.data(), bytes.size())); }

}  // namespace

void append_file_header(std::string& out) {
  out += kMagic;
  append_little_endian(out, kFormatVersion, 2);
}

uint32_t version_in(std::string_view header) { return read_little_endian(header.substr(kMagic.size(), 2)); }

void append_record(std::string& out, RecordType type, std::string_view payload) {
  if (payload.size() > kMaxPayloadSize) throw std::length_error("a record would exceed 16 MiB");
  const size_t start = out.size();
  out += kMarker;
  out += static_cast<char>(type);
  append_little_endian(out, payload.size(), 3);
  append_little_endian(out, checksum(std::string_view(out).substr(start)), 2);
  append_little_endian(out, checksum(payload), 4);
  out += payload;
}

Piece next_piece(std::string_view bytes) {
  if (bytes.size() < kRecordHeaderSize) return {};
  // The header has its own check so that a damaged length cannot swallow the records behind it.
  if (!bytes.starts_with(kMarker) ||
      (checksum(bytes.substr(0, kCheckedHeaderSize)) & 0xffffU) != read_little_endian(bytes.substr(6, 2))) {
    return {.status = Piece::Status::damaged, .size = std::min(bytes.find(kMarker.front(), 1), bytes.size())};
  }
  const size_t length = read_little_endian(bytes.substr(3, 3));
  const auto payload = bytes.substr(kRecordHeaderSize, length);
  if (payload.size() < length) return {};
  const bool whole = checksum(payload) == read_little_endian(bytes.substr(8, 4));
  return {.status = whole ? Piece::Status::record : Piece::Status::damaged,
          .size = kRecordHeaderSize + length,
          .type = static_cast<RecordType>(bytes[2]),
          .payload = payload};
}

}  // namespace runmeter
