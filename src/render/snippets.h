#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/verdict.h"

namespace runmeter {

/// Advice as a scheduler takes it.
struct SnippetFormat {
  std::string_view key;
  std::string_view title;
  std::string (*write)(const Advice&);
};

const std::array<SnippetFormat, 5>& snippet_formats();
/// Those that there is something to write in.
std::vector<SnippetFormat> snippet_formats_for(const Advice& advice);

}  // namespace runmeter
