#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace runmeter {

/// What the helper that talks to a server tells the process that started it.
struct HelperNews {
  enum class Kind : uint8_t { history, trouble, gave_up, delivered, backlog_done, body };

  Kind kind = Kind::trouble;
  std::string text;
  int64_t status = 0;  // of HTTP
};

std::string encode_news(const HelperNews& news);
/// Removes the whole ones from the front of `bytes`.
std::vector<HelperNews> take_news(std::string& bytes);

}  // namespace runmeter
