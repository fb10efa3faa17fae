#include "record/server_link.h"

#include <csignal>

#include "base/format.h"
#include "base/units.h"
#include "config/server_address.h"
#include "config/settings.h"
#include "format/helper_news.h"
#include "format/index_codec.h"
#include "os/clock.h"
#include "record/remote_history.h"

namespace runmeter {
namespace {

constexpr int64_t kPatience = 1500 * kMillisecond;

}  // namespace

ServerLink::ServerLink(std::string server, const Identity& identity, const std::string& path, Reaper* reaper)
    : unsent_{identity.id, std::move(server), mark_of_token()},
      history_query_(history_query(identity)),
      reaper_(reaper) {
  send_from(path);
}

void ServerLink::send_from(const std::string& path) {
  unsent_.path = resolve_path(path);
  unread_.clear();
  const auto home = find_home().value_or("");
  if (!home.empty()) outbox_.emplace(History(home));
  if (outbox_ && !outbox_->mark(unsent_)) outbox_.reset();
  const auto start = [&] {
    // The helper inherits this, so that the signal cannot come too early.
    sigset_t finished;
    sigset_t before;
    sigemptyset(&finished);
    sigaddset(&finished, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &finished, &before);
    auto started = HelperProcess::start(
        {sibling_program("runmeterd"), "ship", unsent_.server, home, unsent_.path, history_query_});
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (started) helper_ = std::move(*started);
    if (!started) problem_ = "this needs runmeterd beside runmeter: " + started.error().message;
    return helper_ ? helper_->pid() : 0;
  };
  reaper_ != nullptr ? reaper_->add_stranger(start) : static_cast<void>(start());
}

void ServerLink::listen(int timeout_ms) {
  using enum HelperNews::Kind;
  if (!helper_ || !helper_->read_into(unread_, timeout_ms)) helper_.reset();
  for (auto& news : take_news(unread_)) {
    if (news.kind == HelperNews::Kind::history) history_ = decode_past_runs(news.text);
    if (news.kind == trouble || news.kind == gave_up) problem_ = std::move(news.text);
    ended_ = ended_ || news.kind == gave_up;
    delivered_ = delivered_ || news.kind == delivered;
    backlog_done_ = backlog_done_ || news.kind == backlog_done;
  }
}

std::optional<std::string> ServerLink::finish(const std::string& saved_path) {
  listen();
  // A recording that the job deleted has been saved again elsewhere.
  if (!delivered_ && !saved_path.empty() && resolve_path(saved_path) != unsent_.path) send_from(saved_path);
  if (helper_) kill(helper_->pid(), SIGUSR1);
  const int64_t deadline_us = system_clock().monotonic_us() + kPatience;
  while (helper_ && !ended_ && !(delivered_ && backlog_done_) && system_clock().monotonic_us() < deadline_us)
    listen(20);
  helper_.reset();
  if (delivered_) return std::nullopt;
  return format("{} does not have all of this run: {}; {}", unsent_.server, problem_,
                outbox_ ? "runmeter push or the next run will deliver it" : "send it with runmeter push FILE");
}

void ServerLink::discard() {
  helper_.reset();
  if (outbox_) outbox_->clear(unsent_.id);
}

}  // namespace runmeter
