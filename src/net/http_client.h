#pragma once

#include <memory>
#include <string>

#include "base/result.h"

namespace runmeter {

/// Fetches one HTTP or HTTPS address again and again, over a kept connection. It follows no redirect.
class HttpClient {
 public:
  struct Limits {
    size_t body_bytes = 0;
    long timeout_ms = 0;
    bool compressed = false;  // may the answer be; the limit is on what it unpacks to
  };

  /// `default_path` is used where the address has none.
  static Result<HttpClient> open(const std::string& url, const std::string& default_path, Limits limits);

  void bypass_proxy();

  /// An error never holds the address's password. Its code is the HTTP status, where there was one.
  Result<std::string> get() { return request("GET", {}); }
  /// With no body. `header` is one line, or empty.
  Result<std::string> request(const char* method, const std::string& header);

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  HttpClient(Handle handle, Limits limits) : handle_(std::move(handle)), limits_(limits) {}

  Handle handle_;
  Limits limits_;
};

}  // namespace runmeter
