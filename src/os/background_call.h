#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace runmeter {

/// Makes a call that may never return, such as statfs on a dead server, on a thread of its own. At most one call is
/// pending, and nothing waits for the thread to end, so the function must own all that it uses.
template <class T>
class BackgroundCall {
 public:
  explicit BackgroundCall(std::function<T()> function) {
    std::thread([shared = shared_, call = std::move(function)] { serve(*shared, call); }).detach();
  }
  BackgroundCall(const BackgroundCall&) = delete;
  BackgroundCall& operator=(const BackgroundCall&) = delete;
  ~BackgroundCall() {
    const std::scoped_lock lock(shared_->mutex);
    shared_->abandoned = true;
    shared_->changed.notify_all();
  }

  /// Starts a call and waits up to `patience_us` for it. While an earlier call is pending it gives up at once. An
  /// answer that came too late for one request goes to the next.
  std::optional<T> request(int64_t patience_us) {
    std::unique_lock lock(shared_->mutex);
    if (shared_->pending) return std::nullopt;
    shared_->pending = true;
    shared_->changed.notify_all();
    shared_->changed.wait_for(lock, std::chrono::microseconds(patience_us), [&] { return !shared_->pending; });
    return std::exchange(shared_->answer, std::nullopt);
  }

 private:
  struct Shared {
    std::mutex mutex;
    std::condition_variable changed;
    bool pending = false;
    bool abandoned = false;
    std::optional<T> answer;
  };

  static void serve(Shared& shared, const std::function<T()>& call) {
    std::unique_lock lock(shared.mutex);
    while (true) {
      shared.changed.wait(lock, [&] { return shared.pending || shared.abandoned; });
      if (shared.abandoned) return;
      lock.unlock();
      T answer = call();
      lock.lock();
      shared.answer = std::move(answer);
      shared.pending = false;
      shared.changed.notify_all();
    }
  }

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace runmeter
