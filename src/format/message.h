#pragma once

// Protobuf messages to and from plain structs. A struct's field numbers are listed once, in a specialisation of Schema,
// and that list serves both directions.

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "format/sample_codec.h"

namespace runmeter {

/// Has `static void fields(auto& field, auto& message)`, which calls `field(NUMBER, message.MEMBER)` for each member.
template <class T>
struct Schema;

/// Thrown for a payload that passed its checksum and still makes no sense.
struct Malformed : std::runtime_error {
  Malformed() : std::runtime_error("malformed record") {}
};

inline void require(bool condition) {
  if (!condition) throw Malformed();
}

/// False if `decode` met a malformed payload.
bool decodes(auto decode) {
  try {
    decode();
    return true;
  } catch (const Malformed&) {
    return false;
  } catch (const protozero::exception&) {
    return false;
  }
}

template <class T>
std::string encode_message(const T& message);
template <class T>
T decode_message(std::string_view bytes);

class FieldWriter {
 public:
  explicit FieldWriter(std::string& out) : writer_(out) {}

  template <class T>
  void operator()(uint32_t number, const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      writer_.add_sint64(number, static_cast<int64_t>(value));
    } else if constexpr (std::is_same_v<T, double>) {
      writer_.add_double(number, value);
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
      writer_.add_bytes(number, value.empty() ? "" : value.data(), value.size());
    } else {
      writer_.add_message(number, encode_message(value));
    }
  }
  template <class T>
  void operator()(uint32_t number, const std::optional<T>& value) {
    if (value) (*this)(number, *value);
  }
  template <class T>
  void operator()(uint32_t number, const std::vector<T>& values) {
    for (const auto& value : values) (*this)(number, value);
  }
  void operator()(uint32_t number, const std::vector<std::optional<int64_t>>& values) {
    (*this)(number, encode_frame({.values = values}));
  }
  void operator()(uint32_t number, const std::vector<float>& values) {
    writer_.add_packed_float(number, values.begin(), values.end());
  }

 private:
  protozero::pbf_writer writer_;
};

/// Stores the reader's current field in the member that has its number.
class FieldReader {
 public:
  explicit FieldReader(const protozero::pbf_reader& at_field) : reader_(at_field) {}

  template <class T>
  void operator()(uint32_t number, T& member) {
    if (number == reader_.tag()) read(member);
  }

 private:
  /// No list of the format is longer. Without a bound, two bytes of input would buy a whole struct of memory.
  static constexpr size_t kMaxRepeats = 1U << 16U;
  using Wire = protozero::pbf_wire_type;

  protozero::pbf_reader field(Wire expected) {
    require(reader_.wire_type() == expected);
    return reader_;
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(field(Wire::varint).get_sint64());
    } else if constexpr (std::is_same_v<T, double>) {
      value = field(Wire::fixed64).get_double();
    } else {
      const auto view = field(Wire::length_delimited).get_view();
      if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
        value = T(view.data(), view.size());
      } else {
        value = decode_message<T>({view.data(), view.size()});
      }
    }
  }
  template <class T>
  void read(std::optional<T>& value) {
    read(value.emplace());
  }
  template <class T>
  void read(std::vector<T>& values) {
    require(values.size() < kMaxRepeats);
    read(values.emplace_back());
  }
  void read(std::vector<std::optional<int64_t>>& values) {
    std::string_view payload;
    read(payload);
    Sample sample{.values = std::move(values)};
    decode_frame(payload, sample);
    values = std::move(sample.values);
  }
  void read(std::vector<float>& values) {
    const auto packed = field(Wire::length_delimited).get_packed_float();
    require(packed.size() < kMaxRepeats);
    values.assign(packed.begin(), packed.end());
  }

  const protozero::pbf_reader& reader_;
};

template <class T>
std::string encode_message(const T& message) {
  std::string bytes;
  FieldWriter writer(bytes);
  Schema<T>::fields(writer, message);
  return bytes;
}

/// Unknown fields are skipped. Members of type string_view point into `bytes`.
template <class T>
T decode_message(std::string_view bytes) {
  T message{};
  for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next(); reader.skip()) {
    FieldReader field(reader);
    Schema<T>::fields(field, message);
  }
  return message;
}

}  // namespace runmeter
