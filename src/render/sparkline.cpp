#include "render/sparkline.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace runmeter {

std::string sparkline(std::span<const float> levels, double top, size_t width) {
  constexpr std::array kBlocks = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  if (levels.empty()) return {};
  for (const float level : levels) {
    if (std::isfinite(level)) top = std::max<double>(top, level);
  }
  std::string line;
  for (size_t column = 0; column < width; ++column) {
    const size_t from = column * levels.size() / width;
    const size_t to = std::max(from + 1, (column + 1) * levels.size() / width);
    double sum = 0;
    int known = 0;
    for (const float level : levels.subspan(from, to - from)) {
      if (!std::isfinite(level)) continue;
      sum += std::max(level, 0.0F);
      ++known;
    }
    if (known == 0) {
      line += ' ';
      continue;
    }
    const double height = top > 0 ? sum / known / top * static_cast<double>(kBlocks.size()) : 0;
    line += kBlocks.at(std::min(static_cast<size_t>(height), kBlocks.size() - 1));
  }
  return line;
}

}  // namespace runmeter
