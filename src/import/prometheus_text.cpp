#include "import/prometheus_text.h"

#include "base/scan.h"

namespace runmeter {
namespace {

/// `text` starts after the opening brace, and is left after the closing one.
bool take_labels(std::string_view& text, PrometheusSample& sample) {
  for (text = trim(text); !text.starts_with('}'); text = trim(text)) {
    const auto name = trim(take_until(text, '='));
    text = trim(text);
    if (!text.starts_with('"')) return false;
    size_t end = 1;
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    if (end >= text.size()) return false;
    sample.labels.emplace_back(name, text.substr(1, end - 1));
    text = trim(text.substr(end + 1));
    if (text.starts_with(',')) text.remove_prefix(1);
  }
  text.remove_prefix(1);
  return true;
}

}  // namespace

std::string_view PrometheusSample::label(std::initializer_list<std::string_view> names) const {
  for (const auto wanted : names) {
    for (const auto& [key, text] : labels) {
      if (key == wanted && !text.empty()) return text;
    }
  }
  return {};
}

bool parse_prometheus_line(std::string_view line, PrometheusSample& sample) {
  line = trim(line);
  const size_t name_end = line.find_first_of("{ \t");
  if (line.starts_with('#') || name_end == std::string_view::npos) return false;
  sample.name = line.substr(0, name_end);
  sample.labels.clear();
  line = trim(line.substr(name_end));
  if (line.starts_with('{')) {
    line.remove_prefix(1);
    if (!take_labels(line, sample)) return false;
  }
  const auto value = take_word(line);
  sample.value = parse_number(value);
  return !value.empty();
}

}  // namespace runmeter
