#include "os/control_socket.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>

#include "base/scan.h"
#include "base/units.h"

namespace runmeter {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kSubject = "the recorder";

File make_socket(int flags) {
  return {socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0), std::string(kSubject)};
}

/// Calls `bind` or `connect`.
int at_name(decltype(connect)& action, const File& socket, const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  return action(socket.descriptor(), reinterpret_cast<const sockaddr*>(&address),
                static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length));
}

void limit_waits(const File& socket, int64_t timeout_us) {
  const timeval limit{.tv_sec = timeout_us / kSecond, .tv_usec = timeout_us % kSecond};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket.descriptor(), SOL_SOCKET, option, &limit, sizeof limit);
}

/// Such a name has no permissions: anyone can call it, or take it first.
bool is_trusted(const File& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == geteuid() || peer.uid == 0);
}

void send_words(const File& socket, const Words& words) {
  std::string bytes;
  for (const auto& word : words) bytes += word + '\0';
  send(socket.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

Result<Words> receive_words(const File& socket) {
  std::string bytes;
  if (const auto read = socket.read_next(bytes, 16 * kKiB); !read)
    return fail(Error{"the recorder did not answer in time", ETIMEDOUT});
  if (bytes.empty()) return fail("the recorder ended without an answer");
  Words words;
  for (std::string_view rest = bytes; !rest.empty();) words.emplace_back(take_until(rest, '\0'));
  return words;
}

}  // namespace

void ControlCall::answer(const Words& reply) const { send_words(line, reply); }

Result<ControlSocket> ControlSocket::open(const std::string& name) {
  ControlSocket opened;
  opened.socket_ = make_socket(SOCK_NONBLOCK);
  if (!opened.socket_ || at_name(bind, opened.socket_, name) != 0 || listen(opened.descriptor(), SOMAXCONN) != 0)
    return fail_with_code(errno, "the recorder's socket");
  return opened;
}

std::optional<ControlCall> ControlSocket::take_call() const {
  File line(accept4(descriptor(), nullptr, nullptr, SOCK_CLOEXEC), "a call");
  if (!line || !is_trusted(line)) return std::nullopt;
  limit_waits(line, 500 * kMillisecond);
  auto words = receive_words(line);
  if (!words) return std::nullopt;
  return ControlCall{std::move(*words), std::move(line)};
}

Result<Words> call_socket(const std::string& name, const Words& words, int64_t timeout_us) {
  const auto line = make_socket(0);
  limit_waits(line, timeout_us);
  if (!line || at_name(connect, line, name) != 0) return fail_with_code(errno, kSubject);
  if (!is_trusted(line)) return fail("another user holds the recorder's socket");
  send_words(line, words);
  return receive_words(line);
}

}  // namespace runmeter
