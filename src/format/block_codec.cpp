// Each column becomes the steps between its values, less the smallest step and divided by their common divisor. Those
// are split into byte planes, which zstd compresses far better than varints. All arithmetic wraps at 64 bits.

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include <zstd.h>

#include "format/message.h"
#include "format/sample_codec.h"
#include "model/run.h"

namespace runmeter {
namespace {

constexpr int kCompressionLevel = 3;
constexpr size_t kMaxRows = 4096;
constexpr size_t kMaxValues = Run::kMaxSeries * Block::kUsualRows;
constexpr size_t kMaxUnpackedBytes = 10 * kMaxValues;

struct PackedColumn {
  int64_t first = 0;
  int64_t smallest_step = 0;
  int64_t divisor = 0;
  std::string planes;
  std::string known;  // a byte for each row; empty when all are known
};

struct PackedBlock {
  int64_t first_number = 0;
  int64_t rows = 0;
  PackedColumn times;
  std::vector<PackedColumn> columns;
};

}  // namespace

template <>
struct Schema<PackedColumn> {
  static void fields(auto& field, auto& message) {
    field(1, message.first);
    field(2, message.smallest_step);
    field(3, message.divisor);
    field(4, message.planes);
    field(5, message.known);
  }
};

template <>
struct Schema<PackedBlock> {
  static void fields(auto& field, auto& message) {
    field(1, message.first_number);
    field(2, message.rows);
    field(3, message.times);
    field(4, message.columns);
  }
};

namespace {

PackedColumn pack_values(std::span<const int64_t> values) {
  PackedColumn packed{.first = values.empty() ? 0 : values.front()};
  if (values.size() < 2) return packed;
  std::vector<uint64_t> steps(values.size() - 1);
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = static_cast<uint64_t>(values[i + 1]) - values[i];
  const uint64_t smallest = std::ranges::min(steps, {}, [](uint64_t step) { return static_cast<int64_t>(step); });
  uint64_t divisor = 0;
  for (auto& step : steps) {
    step -= smallest;
    if (divisor != 1) divisor = std::gcd(divisor, step);
  }
  packed.smallest_step = static_cast<int64_t>(smallest);
  packed.divisor = static_cast<int64_t>(divisor);
  if (divisor == 0) return packed;
  for (auto& step : steps) step /= divisor;
  const auto bits = static_cast<size_t>(std::bit_width(std::ranges::max(steps)));
  for (size_t shift = 0; shift < bits; shift += 8) {
    for (const auto step : steps) packed.planes += static_cast<char>(step >> shift);
  }
  return packed;
}

void unpack_values(const PackedColumn& packed, size_t count, std::vector<int64_t>& values) {
  values.assign(count, 0);
  if (count == 0) return;
  const size_t steps = count - 1;
  const size_t planes = steps == 0 ? 0 : packed.planes.size() / steps;
  require(planes <= 8 && planes * steps == packed.planes.size());
  auto value = static_cast<uint64_t>(packed.first);
  values[0] = packed.first;
  for (size_t i = 0; i < steps; ++i) {
    uint64_t step = 0;
    for (size_t plane = 0; plane < planes; ++plane) {
      step |= uint64_t{static_cast<uint8_t>(packed.planes[(plane * steps) + i])} << (8 * plane);
    }
    value += (step * packed.divisor) + packed.smallest_step;
    values[i + 1] = static_cast<int64_t>(value);
  }
}

PackedColumn pack_column(const Column& column) {
  if (std::ranges::count(column.known, 0) == 0) return pack_values(column.values);
  std::vector<int64_t> present;
  for (size_t row = 0; row < column.values.size(); ++row) {
    if (column.known[row] != 0) present.push_back(column.values[row]);
  }
  auto packed = pack_values(present);
  packed.known.assign(column.known.begin(), column.known.end());
  return packed;
}

void unpack_column(const PackedColumn& packed, size_t rows, Column& column) {
  if (packed.known.empty()) {
    column.known.assign(rows, 1);
    unpack_values(packed, rows, column.values);
    return;
  }
  require(packed.known.size() == rows);
  column.known.assign(packed.known.begin(), packed.known.end());
  size_t present = rows - std::ranges::count(column.known, 0);
  unpack_values(packed, present, column.values);
  column.values.resize(rows);
  for (size_t row = rows; row-- > 0;) column.values[row] = column.known[row] != 0 ? column.values[--present] : 0;
}

}  // namespace

std::string encode_block(const Block& block) {
  PackedBlock packed{
      .first_number = block.first_number, .rows = std::ssize(block.times_us), .times = pack_values(block.times_us)};
  for (const auto& column : block.columns) packed.columns.push_back(pack_column(column));
  const auto plain = encode_message(packed);
  std::string payload(ZSTD_compressBound(plain.size()), '\0');
  const size_t size = ZSTD_compress(payload.data(), payload.size(), plain.data(), plain.size(), kCompressionLevel);
  if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
  payload.resize(size);
  return payload;
}

void decode_block(std::string_view payload, Block& block) {
  const auto size = ZSTD_getFrameContentSize(payload.data(), payload.size());
  require(size <= kMaxUnpackedBytes);
  std::string plain(size, '\0');
  require(ZSTD_decompress(plain.data(), plain.size(), payload.data(), payload.size()) == size);
  const auto packed = decode_message<PackedBlock>(plain);
  const auto rows = static_cast<size_t>(packed.rows);
  require(rows > 0 && rows <= kMaxRows && packed.columns.size() <= Run::kMaxSeries &&
          rows * packed.columns.size() <= kMaxValues);
  block.first_number = packed.first_number;
  unpack_values(packed.times, rows, block.times_us);
  block.columns.resize(packed.columns.size());
  for (size_t index = 0; index < packed.columns.size(); ++index) {
    unpack_column(packed.columns[index], rows, block.columns[index]);
  }
}

}  // namespace runmeter
