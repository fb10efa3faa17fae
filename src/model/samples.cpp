#include "model/samples.h"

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

void Block::clear() {
  times_us.clear();
  for (auto& column : columns) {
    column.values.clear();
    column.known.clear();
  }
}

}  // namespace runmeter
