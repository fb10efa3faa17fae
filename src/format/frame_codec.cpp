#include <protozero/varint.hpp>

#include "format/message.h"
#include "format/sample_codec.h"
#include "model/run.h"

namespace runmeter {

std::string encode_frame(const Sample& sample) {
  std::string payload;
  protozero::add_varint_to_buffer(&payload, sample.number);
  protozero::add_varint_to_buffer(&payload, sample.time_us);
  protozero::add_varint_to_buffer(&payload, sample.values.size());
  const size_t bitmap = payload.size();
  payload.append((sample.values.size() + 7) / 8, '\0');
  for (size_t index = 0; index < sample.values.size(); ++index) {
    const auto& value = sample.values[index];
    if (!value) continue;
    char& bits = payload[bitmap + (index / 8)];
    bits = static_cast<char>(static_cast<uint8_t>(bits) | (1U << (index % 8)));
    protozero::add_varint_to_buffer(&payload, protozero::encode_zigzag64(*value));
  }
  return payload;
}

void decode_frame(std::string_view payload, Sample& sample) {
  const char* at = payload.begin();
  const auto take = [&] { return protozero::decode_varint(&at, payload.end()); };
  sample.number = static_cast<int64_t>(take());
  sample.time_us = static_cast<int64_t>(take());
  const uint64_t count = take();
  require(count <= Run::kMaxSeries && (count + 7) / 8 <= static_cast<size_t>(payload.end() - at));
  const std::string_view bitmap(at, (count + 7) / 8);
  at = bitmap.end();
  sample.values.assign(count, std::nullopt);
  for (size_t index = 0; index < count; ++index) {
    const unsigned bits = static_cast<uint8_t>(bitmap[index / 8]);
    if ((bits & (1U << (index % 8))) != 0) sample.values[index] = protozero::decode_zigzag64(take());
  }
}

}  // namespace runmeter
