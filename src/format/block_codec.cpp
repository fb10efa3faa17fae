// Each column becomes the steps between its values, less the smallest step and divided by their common divisor. Those
// are split into byte planes, which zstd compresses far better than varints. All arithmetic wraps at 64 bits.

#include <algorithm>
#include <bit>
#include <memory>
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

/// Its text is owned when it is written, and a view when it is read.
template <class Text>
struct PackedColumn {
  int64_t first = 0;
  int64_t smallest_step = 0;
  int64_t divisor = 0;
  Text planes;
  Text known;  // a byte for each row; empty when all are known
};

template <class Text>
struct PackedBlock {
  int64_t first_number = 0;
  int64_t rows = 0;
  PackedColumn<Text> times;
  std::vector<PackedColumn<Text>> columns;
};

}  // namespace

template <class Text>
struct Schema<PackedColumn<Text>> {
  static void fields(auto& field, auto& message) {
    field(1, message.first);
    field(2, message.smallest_step);
    field(3, message.divisor);
    field(4, message.planes);
    field(5, message.known);
  }
};

template <class Text>
struct Schema<PackedBlock<Text>> {
  static void fields(auto& field, auto& message) {
    field(1, message.first_number);
    field(2, message.rows);
    field(3, message.times);
    field(4, message.columns);
  }
};

namespace {

/// Divides by multiplying with the inverse modulo 2^64, which is exact for a multiple and too large for any other.
class ExactDivider {
 public:
  explicit ExactDivider(uint64_t divisor) : shift_(std::countr_zero(divisor)), largest_(UINT64_MAX / divisor) {
    const uint64_t odd = inverse_ = divisor >> static_cast<unsigned>(shift_);
    for (int bits = 3; bits < 64; bits *= 2) inverse_ *= 2 - (odd * inverse_);
  }

  [[nodiscard]] uint64_t quotient(uint64_t multiple) const { return std::rotr(multiple * inverse_, shift_); }
  [[nodiscard]] bool divides(uint64_t number) const { return quotient(number) <= largest_; }

 private:
  int shift_;
  uint64_t largest_;
  uint64_t inverse_;
};

PackedColumn<std::string> pack_values(std::span<const int64_t> values) {
  PackedColumn<std::string> packed{.first = values.empty() ? 0 : values.front()};
  if (values.size() < 2) return packed;
  std::vector<uint64_t> steps(values.size() - 1);
  packed.smallest_step = INT64_MAX;
  for (size_t i = 0; i < steps.size(); ++i) {
    steps[i] = static_cast<uint64_t>(values[i + 1]) - values[i];
    packed.smallest_step = std::min(packed.smallest_step, static_cast<int64_t>(steps[i]));
  }
  uint64_t largest = 0;
  for (auto& step : steps) largest = std::max(largest, step -= packed.smallest_step);
  if (largest == 0) return packed;
  uint64_t divisor = largest;
  ExactDivider divider(divisor);
  for (const auto step : steps) {
    if (!divider.divides(step)) divider = ExactDivider(divisor = std::gcd(divisor, step));
  }
  packed.divisor = static_cast<int64_t>(divisor);
  packed.planes.resize(steps.size() * ((static_cast<size_t>(std::bit_width(largest / divisor)) + 7) / 8));
  for (size_t shift = 0, at = 0; at < packed.planes.size(); shift += 8) {
    for (const auto step : steps) packed.planes[at++] = static_cast<char>(divider.quotient(step) >> shift);
  }
  return packed;
}

void unpack_values(const PackedColumn<std::string_view>& packed, size_t count, std::vector<int64_t>& values) {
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

PackedColumn<std::string> pack_column(const Column& column) {
  if (std::ranges::count(column.known, 0) == 0) return pack_values(column.values);
  std::vector<int64_t> present;
  for (size_t row = 0; row < column.values.size(); ++row) {
    if (column.known[row] != 0) present.push_back(column.values[row]);
  }
  auto packed = pack_values(present);
  packed.known.assign(column.known.begin(), column.known.end());
  return packed;
}

void unpack_column(const PackedColumn<std::string_view>& packed, size_t rows, Column& column) {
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
  PackedBlock<std::string> packed{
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
  // Making one asks the processor for its features, which a virtual machine answers slowly.
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  require(ZSTD_decompressDCtx(context.get(), plain.data(), plain.size(), payload.data(), payload.size()) == size);
  const auto packed = decode_message<PackedBlock<std::string_view>>(plain);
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
