#pragma once

#include <sys/types.h>

#include <optional>

#include "record/job_line.h"
#include "record/options.h"

namespace runmeter {

struct StartOptions {
  std::optional<pid_t> pid;  // the job is this process and its descendants
  std::optional<bool> dedicated;
};

/// Leaves a recorder behind for the job that this process is a step of, unless the job has one. With `options.record`
/// off, it ends the one that the job has and keeps nothing of it.
Result<RecordedJob> start_job(RecordOptions options, const StartOptions& start);

}  // namespace runmeter
