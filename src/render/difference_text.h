#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/difference.h"
#include "render/text_table.h"

namespace runmeter {

struct Compared {
  std::span<const Report> baseline;  // oldest first
  const Report& subject;
  bool against_history = false;
  Difference difference;
};

/// What a comparison says, apart from how it is laid out. Its text is not yet escaped.
struct DifferenceText {
  std::string title;
  std::vector<std::string> sentences;
  std::vector<TextTable> tables;
  std::vector<std::string> notes;
};

DifferenceText describe(const Compared& compared);
std::string render_terminal(const Compared& compared, ScreenStyle style);
std::string render_markdown(const Compared& compared);

}  // namespace runmeter
