#include "http/message.h"

#include <algorithm>
#include <charconv>

#include "base/format.h"
#include "base/scan.h"
#include "render/json.h"

namespace runmeter {

std::string_view HttpRequest::header(std::string_view name) const {
  const auto found =
      std::ranges::find_if(headers, [&](const auto& each) { return equal_ignoring_case(each.first, name); });
  return found == headers.end() ? std::string_view() : found->second;
}

HttpResponse error_response(int status, const std::string& message) {
  HttpResponse response{status, format("{{\"error\":{}}}\n", to_json_string(message))};
  if (status == 429 || status == 503) response.headers.emplace_back("Retry-After", status == 429 ? "1" : "2");
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

std::optional<std::string> decode_percents(std::string_view text) {
  std::string plain;
  for (size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%')) {
    const auto digits = text.substr(at + 1, 2);
    uint8_t byte = 0;
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.begin() + 2) return std::nullopt;
    plain.append(text.substr(0, at)).push_back(static_cast<char>(byte));
    text.remove_prefix(at + 3);
  }
  return plain.append(text);
}

}  // namespace runmeter
