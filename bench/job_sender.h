#pragma once

#include <string>

#include "format/encoder.h"
#include "service.h"
#include "support/synthetic_run.h"

namespace runmeter {

/// A job of 30 noisy series and 120 to 600 samples, sent to either server in its own protocol.
class JobSender {
 public:
  static constexpr size_t kSeries = 30;

  explicit JobSender(size_t number);

  static std::string id_of(size_t number);
  static int64_t samples_of(size_t number) { return 120 + static_cast<int64_t>(number * 7919 % 481); }

  /// False once there is no more.
  bool send(Service::Client& client, Service::Kind kind, int64_t most_samples);

 private:
  [[nodiscard]] std::string to_remote_write(const Block& block) const;

  SyntheticJob job_;
  Encoder encoder_;
  int64_t samples_;
  int64_t sent_ = 0;
};

}  // namespace runmeter
