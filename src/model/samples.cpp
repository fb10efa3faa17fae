#include "model/samples.h"

#include <algorithm>
#include <span>

namespace runmeter {

void Block::append(const Sample& sample) {
  if (rows() == 0) first_number = sample.number;
  while (columns.size() < sample.values.size()) {
    columns.push_back({.values = std::vector<int64_t>(rows()), .known = std::vector<uint8_t>(rows())});
  }
  for (size_t index = 0; index < columns.size(); ++index) {
    const auto value = index < sample.values.size() ? sample.values[index] : std::nullopt;
    columns[index].values.push_back(value.value_or(0));
    columns[index].known.push_back(value ? 1 : 0);
  }
  times_us.push_back(sample.time_us);
}

void Block::extend(const Block& next) {
  if (rows() == 0) first_number = next.first_number;
  const size_t before = rows();
  times_us.insert(times_us.end(), next.times_us.begin(), next.times_us.end());
  columns.resize(std::max(columns.size(), next.columns.size()));
  for (size_t index = 0; index < columns.size(); ++index) {
    auto& [values, known] = columns[index];
    values.resize(rows());
    known.resize(rows());
    if (index >= next.columns.size()) continue;
    std::ranges::copy(next.columns[index].values, values.begin() + static_cast<ptrdiff_t>(before));
    std::ranges::copy(next.columns[index].known, known.begin() + static_cast<ptrdiff_t>(before));
  }
}

Block Block::slice(size_t first_row, size_t count) const {
  const auto part = [&](const auto& all) {
    const auto rest = std::span(all).subspan(first_row, std::min(count, rows() - first_row));
    return std::vector(rest.begin(), rest.end());
  };
  Block block{.first_number = first_number + static_cast<int64_t>(first_row), .times_us = part(times_us)};
  for (const auto& column : columns) block.columns.push_back({part(column.values), part(column.known)});
  return block;
}

void Block::clear() {
  times_us.clear();
  for (auto& column : columns) {
    column.values.clear();
    column.known.clear();
  }
}

}  // namespace runmeter
