#include "record/attach.h"

#include <algorithm>
#include <limits>

#include "base/format.h"
#include "base/scan.h"
#include "os/stop_request.h"
#include "record/recorder.h"

namespace runmeter {
namespace {

void describe_subject(const Root& root, Launch& launch) {
  const auto& subject = launch.subject;
  auto& name = launch.options.name;
  if (subject.target != Target::process) {
    const auto folders = split(subject.cgroup, '/');
    if (!name) name = folders.empty() || folders.back().empty() ? "host" : std::string(folders.back());
    return;
  }
  const auto words = root.read(format("/proc/{}/cmdline", subject.pid)).value_or("");
  for (const auto word : split(words, '\0')) launch.command.emplace_back(word);
  // A process may rewrite its arguments as one string, which would put them all in the first word.
  const auto program = root.read_word(format("/proc/{}/comm", subject.pid));
  if (launch.command.empty() ||
      (!launch.options.record_arguments && launch.command[0].find(' ') != std::string::npos)) {
    launch.command = {program};
  }
}

}  // namespace

Result<Outcome> attach(const Subject& subject, RecordOptions options, std::optional<int64_t> duration_us,
                       const std::function<void(const Identity&)>& on_start) {
  const System system;
  const StopRequest stop(subject.target == Target::process ? std::optional(subject.pid) : std::nullopt);
  raise_descriptor_limit();
  auto launch = Launch::now(*system.clock, std::move(options));
  launch.subject = subject;
  describe_subject(system.root, launch);
  const auto started = Recorder::start(system, launch);
  if (!started) return fail(started.error());
  auto& recorder = **started;
  on_start(recorder.identity());

  // A cgroup may be attached to before its first process joins.
  bool was_alive = subject.target == Target::process;
  const int64_t end_us = duration_us ? launch.monotonic_us + *duration_us : std::numeric_limits<int64_t>::max();
  while (!was_alive || !recorder.subject_ended()) {
    was_alive = was_alive || !recorder.subject_ended();
    const int64_t wake_us = std::min(recorder.next_step_us(), end_us);
    if (stop.wait(wake_us - system.clock->monotonic_us()) || wake_us == end_us) break;
    recorder.step();
  }
  auto report = recorder.conclude({.duration_us = system.clock->monotonic_us() - launch.monotonic_us});
  recorder.save(report);
  return Outcome{.report = std::move(report), .notices = recorder.take_notices()};
}

}  // namespace runmeter
