#pragma once

#include <memory>

#include "record/recorder.h"

namespace runmeter {

/// Runs a Recorder on its own thread, so that no hung disk or fault of ours can keep the command's signals or exit
/// status waiting.
class RecorderThread {
 public:
  /// `reaper` is the launch's, kept alive for as long as the thread may use it.
  RecorderThread(Launch launch, std::shared_ptr<Reaper> reaper);

  /// The job has written a message.
  void wake();
  /// Waits a bounded time for the report and for the recording to be saved.
  Outcome finish(Ending ending);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace runmeter
