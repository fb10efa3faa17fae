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
  };

  /// `default_path` is used where the address has none.
  static Result<HttpClient> open(const std::string& url, const std::string& default_path, Limits limits);

  /// An error never holds the address's password.
  Result<std::string> get();

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  HttpClient(Handle handle, Limits limits) : handle_(std::move(handle)), limits_(limits) {}

  Handle handle_;
  Limits limits_;
};

}  // namespace runmeter
