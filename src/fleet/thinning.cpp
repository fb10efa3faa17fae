#include "fleet/thinning.h"

#include <bit>

#include "format/sample_codec.h"

namespace runmeter {

void thin(Curves& curves, size_t points) {
  while (curves.ends_us.size() > std::max<size_t>(points, 1)) curves.halve();
}

std::string encode_curves(const Curves& curves) {
  Block block{.first_number = curves.samples_a_point, .times_us = curves.ends_us};
  for (const auto& points : curves.series) {
    for (const bool highest : {false, true}) {
      auto& column = block.columns.emplace_back();
      for (const auto& point : points) {
        const bool known = point.covered_us > 0;
        const auto level = static_cast<float>(highest ? point.highest : point.mean());
        column.known.push_back(known ? 1 : 0);
        column.values.push_back(known ? std::bit_cast<int32_t>(level) : 0);
      }
    }
  }
  return encode_block(block);
}

Curves decode_curves(std::string_view bytes) {
  Block block;
  decode_block(bytes, block);
  Curves curves{.ends_us = block.times_us, .samples_a_point = block.first_number};
  const auto level = [](const Column& column, size_t row) -> double {
    return std::bit_cast<float>(static_cast<int32_t>(column.values[row]));
  };
  for (size_t index = 0; index + 1 < block.columns.size(); index += 2) {
    auto& points = curves.series.emplace_back(block.rows());
    for (size_t row = 0; row < block.rows(); ++row) {
      const auto span_us =
          static_cast<double>(std::max<int64_t>(1, block.times_us[row] - (row > 0 ? block.times_us[row - 1] : 0)));
      if (block.columns[index].known[row] != 0)
        points[row] = {level(block.columns[index], row) * span_us, span_us, level(block.columns[index + 1], row)};
    }
  }
  return curves;
}

}  // namespace runmeter
