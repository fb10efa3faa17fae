#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/run.h"

// How `start`, `stop` and `phase` find the recorder of a whole job, and what they say to it.

namespace runmeter {

namespace job_call {
/// Answered with the run's id, the number of NAME=VALUE for the job's steps, those, and notices. The id is empty if
/// nothing can be recorded.
inline constexpr const char* kDescribe = "describe";
/// The same from `start`, with its caller.
inline constexpr const char* kJoin = "join";
/// With the job's status, this process and its caller. Answered with the recording's path, and notices.
inline constexpr const char* kStop = "stop";
inline constexpr const char* kDiscard = "discard";
/// The answer to a call that is meant for another job.
inline constexpr const char* kNotYours = "not yours";
}  // namespace job_call

/// The socket of a recording that belongs to one process and its descendants.
std::string socket_of_process(pid_t pid);
/// That of the CI job that we run in, or outside one, of any job of this user and history.
std::string socket_of_job();

struct RecordedJob {
  std::string id;
  std::vector<std::string> settings;
  std::vector<std::string> notices;
  std::string remark;
};

/// Calls the recorder at `socket`, or by default the nearest. Fails with ECONNREFUSED if there is none.
Result<std::vector<std::string>> call_recorder(const std::vector<std::string>& words, int64_t timeout_us,
                                               const std::optional<std::string>& socket = {});
Result<RecordedJob> describe_job();
Result<RecordedJob> join_job(const std::string& socket);
Result<std::vector<std::string>> stop_job(const std::string& status, int64_t timeout_us);

/// An exit code, or success, failure or cancelled as CI systems spell them. Empty is not known.
Result<Ending> parse_job_status(std::string_view text);

}  // namespace runmeter
