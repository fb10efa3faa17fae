// The only file that includes Asio and Beast, which are slow to compile.

#include "http/http_server.h"

#include <sys/resource.h>

#include <algorithm>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>
#include <boost/beast/http/status.hpp>
#include <list>
#include <utility>

#include "base/format.h"
#include "base/scan.h"
#include "os/clock.h"

namespace runmeter {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<asio::ip::tcp, Executor>;
using Timer =
    asio::basic_waitable_timer<std::chrono::steady_clock, asio::wait_traits<std::chrono::steady_clock>, Executor>;
template <class T = void>
using Task = asio::awaitable<T, Executor>;
constexpr asio::use_awaitable_t<Executor> kAwait;

constexpr size_t kLongestHead = 16 * kKiB;
constexpr size_t kMostHeld = 48 * kMiB;
constexpr size_t kMostConnections = 16'384;
constexpr int64_t kLongestIdle = 90 * kSecond;
constexpr std::chrono::milliseconds kPause{250};

class Parser final : public http::basic_parser<true> {
 public:
  explicit Parser(HttpRequest& request) : request_(request) {
    header_limit(kLongestHead);
    body_limit(UINT64_MAX);
  }

  bool only_head = false;

 protected:
  using Text = boost::beast::string_view;

  void on_request_impl(http::verb /*verb*/, Text method, Text target, int /*version*/, error_code& /*error*/) override {
    std::string_view rest(target.data(), target.size());
    only_head = method == "HEAD";
    request_.method = only_head ? "GET" : method;
    request_.only_head = only_head;
    request_.path = take_until(rest, '?');
    request_.query = rest;
  }
  void on_field_impl(http::field /*field*/, Text name, Text value, error_code& /*error*/) override {
    request_.headers.emplace_back(name, value);
  }
  size_t on_body_impl(Text bytes, error_code& /*error*/) override {
    request_.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  size_t on_chunk_body_impl(uint64_t /*left*/, Text bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }
  void on_response_impl(int /*code*/, Text /*reason*/, int /*version*/, error_code& /*error*/) override {}
  void on_header_impl(error_code& /*error*/) override {}
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/, error_code& /*error*/) override {}
  void on_chunk_header_impl(uint64_t /*size*/, Text /*extensions*/, error_code& /*error*/) override {}
  void on_finish_impl(error_code& /*error*/) override {}

 private:
  HttpRequest& request_;
};

std::string head_of(const HttpResponse& response, bool keep_alive) {
  const auto reason = http::obsolete_reason(static_cast<http::status>(response.status));
  auto head = format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n{}{}\r\n",
      response.status, std::string_view(reason.data(), reason.size()), response.type,
      keep_alive ? "" : "Connection: close\r\n",
      response.next_chunk ? "Transfer-Encoding: chunked" : format("Content-Length: {}", response.body.size()));
  for (const auto& [name, value] : response.headers) head += format("{}: {}\r\n", name, value);
  return head += "\r\n";
}

class Connection;

struct Shared {
  ListenOptions options;
  std::optional<asio::ssl::context> tls;
  HttpServer::Doorman doorman;
  std::list<Connection*> connections;
  size_t held = 0;  // bytes of bodies, coming and going
};

/// g++ 12 miscompiles a conditional or a lambda among the temporaries of a co_await, so those are named first.
class Connection {
 public:
  Connection(Shared& shared, Socket socket)
      : shared_(shared),
        socket_(std::move(socket)),
        timer_(socket_.get_executor()),
        entry_(shared.connections.insert(shared.connections.end(), this)) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    shared_.connections.erase(entry_);
    shared_.held -= held_;
  }

  Task<> run(bool too_many) {
    socket_.set_option(asio::ip::tcp::no_delay(true));
    peer_ = socket_.remote_endpoint().address().to_string();
    allow(shared_.options.patience_us);
    if (shared_.tls) {
      tls_ = std::make_unique<asio::ssl::stream<Socket&>>(socket_, *shared_.tls);
      co_await tls_->async_handshake(asio::ssl::stream_base::server, kAwait);
    }
    while (co_await serve_one(too_many)) allow(kLongestIdle);
    // Closing with unread bytes would reset the connection before the client has the answer.
    allow(2 * kSecond);
    socket_.shutdown(Socket::shutdown_send);
    for (size_t dropped = 0; dropped < 16 * kMiB; dropped += std::exchange(unread_, {}).size())
      co_await read_more(64 * kKiB);
  }

  void close_if_overdue(int64_t now_us) {
    if (now_us > deadline_us_) socket_ = Socket(socket_.get_executor());
  }

 private:
  void allow(int64_t time_us) { deadline_us_ = system_clock().monotonic_us() + time_us; }

  void hold(size_t bytes) { shared_.held += bytes - std::exchange(held_, bytes); }

  Task<> read_more(size_t most) {
    const size_t before = unread_.size();
    unread_.resize(before + most);
    const auto space = asio::buffer(unread_) + before;
    size_t count = 0;
    if (tls_) {
      count = co_await tls_->async_read_some(space, kAwait);
    } else {
      count = co_await socket_.async_read_some(space, kAwait);
    }
    unread_.resize(before + count);
  }

  Task<> write(std::string bytes) {
    hold(bytes.size());
    for (std::string_view rest = bytes; !rest.empty();) {
      const asio::const_buffer some(rest.begin(), std::min<size_t>(rest.size(), 256 * kKiB));
      allow(shared_.options.patience_us);
      if (tls_) {
        co_await asio::async_write(*tls_, some, kAwait);
      } else {
        co_await asio::async_write(socket_, some, kAwait);
      }
      rest.remove_prefix(some.size());
    }
    hold(0);
  }

  /// `start` gets a function by which another thread gives the result.
  template <class T>
  Task<T> await_other_thread(const std::function<void(std::function<void(T)>)>& start) {
    deadline_us_ = INT64_MAX;
    const auto initiate = [&](auto handler) {
      start([executor = socket_.get_executor(),
             waiting = std::make_shared<decltype(handler)>(std::move(handler))](T result) mutable {
        asio::post(executor, [waiting = std::move(waiting), result = std::move(result)]() mutable {
          (*waiting)(std::move(result));
        });
      });
    };
    co_return co_await asio::async_initiate<decltype(kAwait), void(T)>(initiate, kAwait);
  }

  /// False if more bytes are needed.
  bool parse(Parser& parser, error_code& error) {
    if (unread_.empty()) return false;
    unread_.erase(0, parser.put(asio::buffer(unread_), error));
    if (error != http::error::need_more) return true;
    error = {};
    return false;
  }

  Task<HttpResponse> answer(Parser& parser, HttpRequest& request, bool too_many) {
    error_code error;
    for (bool begun = false; !error && !parser.is_header_done();) {
      if (!unread_.empty() && !std::exchange(begun, true)) allow(shared_.options.patience_us);
      if (!parse(parser, error)) co_await read_more(2 * kKiB);
    }
    if (error) co_return error_response(error == http::error::header_limit ? 431 : 400, error.message());
    if (too_many || shared_.held > kMostHeld) co_return error_response(503, "the server is busy");
    auto verdict = shared_.doorman(request);
    if (auto* refusal = std::get_if<HttpResponse>(&verdict)) co_return std::move(*refusal);

    const auto& admission = std::get<Admission>(verdict);
    const auto too_long = [&] {
      return std::max<uint64_t>(parser.content_length().value_or(0), request.body.size()) > admission.body_limit;
    };
    if (!too_long() && equal_ignoring_case(request.header("expect"), "100-continue"))
      co_await write("HTTP/1.1 100 Continue\r\n\r\n");
    allow(shared_.options.patience_us);
    parser.eager(true);
    while (!error && !too_long() && !parser.is_done()) {
      if (shared_.held > kMostHeld || unread_.size() > 128 * kKiB) co_return error_response(503, "the server is busy");
      if (!parse(parser, error))
        co_await read_more(std::clamp<size_t>(parser.content_length_remaining().value_or(0), 2 * kKiB, 64 * kKiB));
      hold(request.body.size() + unread_.capacity());
    }
    if (error) co_return error_response(400, error.message());
    if (too_long()) co_return error_response(413, format("the body may have {} bytes", admission.body_limit));
    if (unread_.capacity() > 4 * kKiB) unread_.shrink_to_fit();
    const std::function<void(Reply)> serve = [&](Reply reply) {
      admission.serve(std::move(request), std::move(reply));
    };
    co_return co_await await_other_thread<HttpResponse>(serve);
  }

  /// False if the body was not finished.
  Task<bool> stream(HttpResponse& response) {
    for (Chunk chunk{std::move(response.body)}; chunk.then != Chunk::Then::abort;) {
      if (!chunk.bytes.empty()) co_await write(format("{:x}\r\n{}\r\n", chunk.bytes.size(), chunk.bytes));
      if (chunk.then == Chunk::Then::end) {
        co_await write("0\r\n\r\n");
        co_return true;
      }
      if (chunk.then == Chunk::Then::pause) {
        deadline_us_ = INT64_MAX;
        timer_.expires_after(kPause);
        co_await timer_.async_wait(kAwait);
      }
      chunk = co_await await_other_thread<Chunk>(response.next_chunk);
    }
    co_return false;
  }

  Task<bool> serve_one(bool too_many) {
    HttpRequest request{.peer = peer_, .encrypted = tls_ != nullptr};
    Parser parser(request);
    auto response = co_await answer(parser, request, too_many);
    request = {};
    const bool keep_alive = !too_many && parser.is_done() && parser.keep_alive();
    auto bytes = head_of(response, keep_alive);
    if (!response.next_chunk && !parser.only_head) bytes += std::exchange(response.body, {});
    co_await write(std::move(bytes));
    if (!response.next_chunk || parser.only_head) co_return keep_alive;
    const bool whole = co_await stream(response);
    co_return whole ? keep_alive : false;
  }

  Shared& shared_;
  Socket socket_;
  Timer timer_;
  std::list<Connection*>::iterator entry_;
  std::unique_ptr<asio::ssl::stream<Socket&>> tls_;
  std::string peer_;
  std::string unread_;
  size_t held_ = 0;
  int64_t deadline_us_ = INT64_MAX;
};

class Listener final : public HttpServer {
 public:
  explicit Listener(const ListenOptions& options) : shared_{options} {
    if (!options.certificate.empty()) {
      auto& tls = shared_.tls.emplace(asio::ssl::context::tls_server);
      SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
      SSL_CTX_set_mode(tls.native_handle(), SSL_MODE_RELEASE_BUFFERS);
      tls.use_certificate_chain_file(options.certificate);
      tls.use_private_key_file(options.key, asio::ssl::context::pem);
    }
    const asio::ip::tcp::endpoint endpoint =
        *asio::ip::tcp::resolver(context_).resolve(options.host, format("{}", options.port)).begin();
    acceptor_.open(endpoint.protocol());
    acceptor_.set_option(asio::socket_base::reuse_address(true));
    acceptor_.bind(endpoint);
    acceptor_.listen();
  }

  [[nodiscard]] uint16_t port() const override { return acceptor_.local_endpoint().port(); }

  void run(Doorman doorman) override {
    shared_.doorman = std::move(doorman);
    signals_.async_wait([&](error_code /*error*/, int /*signal*/) { context_.stop(); });
    asio::co_spawn(context_.get_executor(), accept(), asio::detached);
    asio::co_spawn(context_.get_executor(), watch_deadlines(), asio::detached);
    context_.run();
  }

 private:
  Task<> serve(Socket socket, bool too_many) {
    Connection connection(shared_, std::move(socket));
    co_await connection.run(too_many);
  }

  Task<> accept() {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    // The rest is for the store's files, and for saying no.
    const size_t most = std::min<size_t>(kMostConnections, files.rlim_cur / 4 * 3);
    for (Timer timer(context_.get_executor());;) {
      try {
        if (shared_.connections.size() < most + (most / 8)) {
          auto socket = co_await acceptor_.async_accept(kAwait);
          asio::co_spawn(context_.get_executor(), serve(std::move(socket), shared_.connections.size() >= most),
                         asio::detached);
          continue;
        }
      } catch (const boost::system::system_error&) {  // NOLINT(bugprone-empty-catch): it is tried again
      }
      timer.expires_after(kPause);
      co_await timer.async_wait(kAwait);
    }
  }

  Task<> watch_deadlines() {
    for (Timer timer(context_.get_executor());;) {
      timer.expires_after(std::chrono::seconds(1));
      co_await timer.async_wait(kAwait);
      const int64_t now_us = system_clock().monotonic_us();
      for (auto* connection : shared_.connections) connection->close_if_overdue(now_us);
    }
  }

  Shared shared_;
  asio::io_context context_{1};
  asio::basic_socket_acceptor<asio::ip::tcp, Executor> acceptor_{context_.get_executor()};
  asio::signal_set signals_{context_, SIGINT, SIGTERM};
};

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::listen(const ListenOptions& options) {
  try {
    return std::make_unique<Listener>(options);
  } catch (const boost::system::system_error& error) {
    std::string_view what = error.what();
    const auto step = take_until(what, ':');
    if (step.starts_with("use_"))
      return fail(
          format("{}: {}", step == "use_private_key_file" ? options.key : options.certificate, error.code().message()));
    return fail(format("cannot listen on {}:{}: {}", options.host, options.port, error.code().message()));
  }
}

}  // namespace runmeter
