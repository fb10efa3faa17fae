#include "store/packing.h"

#include <algorithm>

#include "format/encoder.h"
#include "store/recordings.h"

namespace runmeter {
namespace {

/// Long enough to compress well, and short enough to unpack in a few MiB.
size_t rows_of_part(const Block& block) { return std::clamp<size_t>(131'072 / (block.columns.size() + 1), 256, 2048); }

}  // namespace

void pack(Ledger& ledger, int64_t recording, std::string_view piece, const Run* new_head, bool complete) {
  Block rest;
  const auto flush = [&] {
    if (rest.rows() > 0) add_part(ledger, recording, rest);
    rest.clear();
  };
  const auto take = [&](const Run& /*run*/, const Block& block) {
    if (block.first_number != rest.next_number()) flush();
    for (size_t row = 0; row < block.rows();) {
      if (rest.rows() >= rows_of_part(block)) flush();
      const size_t rows = std::min(block.rows() - row, rows_of_part(block) - rest.rows());
      rows == block.rows() ? rest.extend(block) : rest.extend(block.slice(row, rows));
      row += rows;
    }
  };
  Decoder decoder(take);
  StoredRecording(ledger, recording, StoredRecording::Parts::none).replay(ledger.database, decoder);
  // The piece has been read once, so it can be again.
  if (new_head != nullptr) {
    static_cast<void>(Decoder(take).feed(piece));
  } else if (!piece.empty()) {
    static_cast<void>(decoder.feed(piece.substr(kFileHeaderSize)));
  }
  write_head(ledger, recording, new_head != nullptr ? *new_head : decoder.run());
  remove_pieces(ledger, recording);
  if (complete || rest.rows() >= rows_of_part(rest) / 4) flush();
  if (rest.rows() == 0) return;
  std::string record;
  Encoder::append_block(record, rest);
  add_piece(ledger, recording, 0, record);
}

}  // namespace runmeter
