#include "record/job_line.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/format.h"
#include "base/hash.h"
#include "base/scan.h"
#include "base/units.h"
#include "collect/lineage.h"
#include "config/settings.h"
#include "os/control_socket.h"
#include "record/ci_environment.h"

namespace runmeter {
namespace {

std::string socket_for(std::string_view subject) {
  return format("runmeter-{}-{}", geteuid(), stable_id(format("{}\n{}", find_home().value_or(""), subject)));
}

/// Process ids repeat, but not together with their start.
std::string name_first(const std::vector<Ancestor>& processes) {
  return processes.empty() ? "?" : format("{} {}", processes.front().pid, processes.front().stat.start_tick);
}

Result<RecordedJob> read_description(const Result<std::vector<std::string>>& answer) {
  if (!answer) return fail(answer.error());
  if (answer->size() < 2) return fail("the recorder is of another version");
  const auto settings = answer->begin() + 2;
  const auto notices = settings + std::min(parse_count(answer->at(1)).value_or(0), answer->end() - settings);
  return RecordedJob{answer->front(), {settings, notices}, {notices, answer->end()}};
}

}  // namespace

std::string socket_of_process(pid_t pid) {
  // Containers may share a network namespace, and with it these names, while their process ids repeat.
  return socket_for(format("{} {}", Root().link_target("/proc/self/ns/pid"), pid));
}

std::string socket_of_job() { return socket_for(join(find_ci_marks(own_variables()).settings, "\n")); }

Result<std::vector<std::string>> call_recorder(const std::vector<std::string>& words, int64_t timeout_us,
                                               const std::optional<std::string>& socket) {
  if (socket) return call_socket(*socket, words, timeout_us);
  for (const auto& ancestor : list_ancestors(Root(), getpid())) {
    auto answer = call_socket(socket_of_process(ancestor.pid), words, timeout_us);
    if (answer || answer.error().code != ECONNREFUSED) return answer;
  }
  auto answer = call_socket(socket_of_job(), words, timeout_us);
  return answer && answer->front() == job_call::kNotYours ? fail_with_code(ECONNREFUSED, "the recorder") : answer;
}

Result<RecordedJob> describe_job() { return read_description(call_recorder({job_call::kDescribe}, kSecond)); }

Result<RecordedJob> join_job(const std::string& socket) {
  return read_description(call_socket(socket, {job_call::kJoin, name_first(list_callers(Root(), getppid()))}, kSecond));
}

Result<std::vector<std::string>> stop_job(const std::string& status, int64_t timeout_us) {
  // A shell may become its last command.
  return call_recorder({job_call::kStop, status, name_first(list_ancestors(Root(), getpid())),
                        name_first(list_callers(Root(), getppid()))},
                       timeout_us);
}

Result<Ending> parse_job_status(std::string_view text) {
  const auto word = to_lower(trim(text));
  if (word.empty()) return Ending{};
  // A shell's codes for SIGHUP, SIGINT and SIGTERM.
  if (const auto code = parse_count(word); code && *code < 256)
    return Ending{.exit_code = code, .cancelled = among("129 130 143", word)};
  if (among("success succeeded passed", word)) return Ending{.exit_code = 0};
  if (among("failure failed unstable", word)) return Ending{.exit_code = 1};
  // Buildkite's agent gives -1 for a command that it ended.
  if (among("cancelled canceled aborted abandoned timedout -1", word)) return Ending{.cancelled = true};
  return fail(format("'{}' is no exit code, and none of success, failure and cancelled", text));
}

}  // namespace runmeter
