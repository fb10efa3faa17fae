#include "record/recorder_thread.h"

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "base/format.h"

namespace runmeter {
namespace {

constexpr std::chrono::seconds kPatience{2};

}  // namespace

struct RecorderThread::Shared {
  Launch launch;
  std::shared_ptr<Reaper> reaper;
  std::unique_ptr<Recorder> recorder;  // Kept to the end: closing its files is no reason to hold up the exit.

  std::mutex mutex;
  std::condition_variable changed;
  std::optional<Ending> ending;
  Outcome outcome;
  bool woken = false;
  bool done = false;

  std::optional<Ending> wait_until(int64_t monotonic_us) {
    std::unique_lock lock(mutex);
    const std::chrono::steady_clock::time_point deadline{std::chrono::microseconds(monotonic_us)};
    changed.wait_until(lock, deadline, [&] { return ending || std::exchange(woken, false); });
    return ending;
  }

  std::vector<std::string> record() {
    auto started = Recorder::start(System{}, launch);
    if (!started) return {started.error().message};
    recorder = std::move(*started);
    auto end = wait_until(recorder->next_step_us());
    for (; !end; end = wait_until(recorder->next_step_us())) recorder->step();
    auto report = recorder->conclude(*end);
    // The figures are shown even if the disk, which the verdict needs, never answers.
    publish(report);
    recorder->save(report);
    publish(std::move(report));
    return recorder->take_notices();
  }

  void publish(Report report) {
    const std::scoped_lock lock(mutex);
    outcome.report = std::move(report);
  }

  void conclude(std::vector<std::string> notices) {
    {
      const std::scoped_lock lock(mutex);
      outcome.notices = std::move(notices);
      done = true;
    }
    changed.notify_all();
  }

  void conclude(const std::exception& error) { conclude({format("recording failed: {}", error.what())}); }
};

RecorderThread::RecorderThread(Launch launch, std::shared_ptr<Reaper> reaper) : shared_(std::make_shared<Shared>()) {
  shared_->launch = std::move(launch);
  shared_->reaper = std::move(reaper);
  try {
    std::thread([shared = shared_] {
      try {
        shared->conclude(shared->record());
      } catch (const std::exception& error) {
        shared->conclude(error);
      }
    }).detach();
  } catch (const std::exception& error) {
    shared_->conclude(error);
  }
}

void RecorderThread::wake() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->woken = true;
  shared_->changed.notify_all();
}

Outcome RecorderThread::finish(Ending ending) {
  std::unique_lock lock(shared_->mutex);
  shared_->ending = ending;
  shared_->changed.notify_all();
  if (!shared_->changed.wait_for(lock, kPatience, [&] { return shared_->done; })) {
    shared_->outcome.notices = {
        format("the recording may be incomplete: a disk did not answer within {} s", kPatience.count())};
  }
  return std::exchange(shared_->outcome, {});
}

}  // namespace runmeter
