#include "format/helper_news.h"

#include "format/framing.h"
#include "format/message.h"

namespace runmeter {

template <>
struct Schema<HelperNews> {
  static void fields(auto& field, auto& message) {
    field(1, message.kind);
    field(2, message.text);
    field(3, message.status);
  }
};

std::string encode_news(const HelperNews& news) {
  std::string bytes;
  append_record(bytes, RecordType::of_helper, encode_message(news));
  return bytes;
}

std::vector<HelperNews> take_news(std::string& bytes) {
  std::vector<HelperNews> all;
  for (auto piece = next_piece(bytes); piece.status != Piece::Status::incomplete; piece = next_piece(bytes)) {
    if (piece.status == Piece::Status::record)
      decodes([&] { all.push_back(decode_message<HelperNews>(piece.payload)); });
    bytes.erase(0, piece.size);
  }
  return all;
}

}  // namespace runmeter
