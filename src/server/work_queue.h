#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "server/core.h"

namespace runmeter {

/// Something to do with the store. Exactly one of its two ends is reached.
struct Work {
  std::function<void(Ledger&)> run;
  /// With what went wrong, or null. For a write, once it is on disk.
  std::function<void(std::exception_ptr)> done;
  bool in_transaction = true;
  int64_t queued_us = system_clock().monotonic_us();
};

/// Threads, each with a connection, that take work from a bounded queue. There is one writer, which commits all that
/// has gathered with one sync.
class WorkQueue {
 public:
  static constexpr size_t kCapacity = 4096;

  WorkQueue(Core& core, Database::Intent intent, size_t threads);

  /// False if the queue is full.
  [[nodiscard]] bool add(Work work);
  /// Waits for room and for the result, and throws what `run` threw.
  void do_now(std::function<void(Ledger&)> run, bool in_transaction = true);

 private:
  void serve(const std::stop_token& stop, Database& database);
  std::vector<Work> take(const std::stop_token& stop, bool busy);
  void write(Database& database, std::vector<Work>& batch);
  void run_alone(Database& database, Work& work) const;

  Core& core_;
  bool writes_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Work> queue_;
  size_t awaited_ = 1;  // the length at which a thread is woken
  std::vector<std::jthread> threads_;
};

}  // namespace runmeter
