#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>

#include "base/result.h"
#include "base/units.h"
#include "http/message.h"

namespace runmeter {

using Reply = std::function<void(HttpResponse)>;

/// That a request's body is to be read, and what then gets it. `reply` may be called from any thread.
struct Admission {
  size_t body_limit = 0;
  std::function<void(HttpRequest, Reply reply)> serve;
};

struct ListenOptions {
  std::string host = "127.0.0.1";
  uint16_t port = 7480;
  std::string certificate;  // with `key`, PEM files for TLS
  std::string key;
  int64_t patience_us = 30 * kSecond;  // for a request's head, for its body, and for each write
};

/// HTTP/1.1 on one thread, which does nothing but move bytes. What all bodies hold at once is bounded.
class HttpServer {
 public:
  /// Gets a request that has no body yet, and must be quick.
  using Doorman = std::function<std::variant<Admission, HttpResponse>(const HttpRequest&)>;

  static Result<std::unique_ptr<HttpServer>> listen(const ListenOptions& options);

  HttpServer() = default;
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  virtual ~HttpServer() = default;

  [[nodiscard]] virtual uint16_t port() const = 0;
  /// Until SIGINT or SIGTERM. Replies after that go nowhere, but this object must outlive them.
  virtual void run(Doorman doorman) = 0;
};

}  // namespace runmeter
