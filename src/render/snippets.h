#pragma once

#include <array>
#include <string>
#include <string_view>

#include "analysis/verdict.h"

namespace runmeter {

/// Advice as a scheduler takes it.
struct SnippetFormat {
  std::string_view key;
  std::string_view title;
  std::string (*write)(const Advice&);
};

const std::array<SnippetFormat, 4>& snippet_formats();

}  // namespace runmeter
