#pragma once

#include <functional>
#include <string>
#include <thread>

#include "os/file.h"

namespace runmeter {

/// An HTTP server on loopback.
class MockServer {
 public:
  /// From a request's line and headers to the bytes of the response.
  using Answer = std::function<std::string(const std::string& request)>;

  /// Without an answer, it accepts connections and says nothing.
  explicit MockServer(Answer answer);
  MockServer(const MockServer&) = delete;
  MockServer& operator=(const MockServer&) = delete;
  ~MockServer();

  static std::string ok(const std::string& body) { return "HTTP/1.0 200 OK\r\n\r\n" + body; }
  static std::string status(int code) { return "HTTP/1.0 " + std::to_string(code) + " No\r\n\r\n"; }

  std::string url;

 private:
  void serve() const;

  Answer answer_;
  File listener_;
  std::jthread server_;
};

}  // namespace runmeter
