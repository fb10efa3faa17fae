#include "support/mock_server.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <stdexcept>

#include "base/format.h"

namespace runmeter {

MockServer::MockServer(Answer answer)
    : answer_(std::move(answer)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "listener") {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_.descriptor(), generic, size) != 0 || listen(listener_.descriptor(), 8) != 0)
    throw std::runtime_error("cannot listen");
  getsockname(listener_.descriptor(), generic, &size);
  url = format("127.0.0.1:{}", ntohs(address.sin_port));
  if (answer_) server_ = std::jthread([this] { serve(); });
}

MockServer::~MockServer() { shutdown(listener_.descriptor(), SHUT_RDWR); }

void MockServer::serve() const {
  while (const File client{accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC), "client"}) {
    std::string request;
    if (!client.read_next(request, 4096)) continue;
    const auto response = answer_(request);
    send(client.descriptor(), response.data(), response.size(), MSG_NOSIGNAL);
  }
}

}  // namespace runmeter
