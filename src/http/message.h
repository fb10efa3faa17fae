#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace runmeter {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  std::string method;
  std::string path;   // still encoded
  std::string query;  // likewise
  Headers headers;
  std::string peer;  // its address
  bool encrypted = false;
  bool only_head = false;  // a HEAD, whose method is given as GET
  std::string body;

  /// In any case. Empty if it is absent.
  [[nodiscard]] std::string_view header(std::string_view name) const;
};

/// A step of a body that is sent as it is made.
struct Chunk {
  enum class Then : uint8_t { more, pause, end, abort };

  std::string bytes;
  Then then = Then::more;
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string_view type = "application/json";
  Headers headers;
  /// If set, it gives what follows `body`, from any thread.
  std::function<void(std::function<void(Chunk)>)> next_chunk;
};

/// `{"error": message}`, with Retry-After where the status asks for one.
HttpResponse error_response(int status, const std::string& message);

/// Nothing if a percent sign has no two hexadecimal digits after it.
std::optional<std::string> decode_percents(std::string_view text);

}  // namespace runmeter
