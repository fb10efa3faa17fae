#include "record/job_recorder.h"

#include <algorithm>
#include <set>

#include "base/format.h"
#include "base/units.h"
#include "import/runner_log.h"
#include "os/stop_request.h"
#include "record/job_line.h"

namespace runmeter {
namespace {

using Words = std::vector<std::string>;

constexpr int64_t kStepPause = 100 * kMillisecond;
/// Where no process stands for the job, these bound a recording that nobody stops.
constexpr int64_t kLongestSilence = 600 * kSecond;
constexpr int64_t kLongestUnowned = kDay;

class JobRecorder {
 public:
  JobRecorder(const Launch& launch, std::vector<ControlSocket> sockets, std::optional<LineReader> runner_log)
      : launch_(launch),
        owner_(launch.subject.job.owner),
        stop_(owner_, StopRequest::Wakes::on_inbox),
        sockets_(std::move(sockets)),
        runner_log_(std::move(runner_log)),
        recorder_(Recorder::start(system_, launch)),
        busy_us_(launch.monotonic_us) {
    read_steps();
    steps_.skip_current_step();
  }

  void run() {
    std::vector<int> descriptors;
    descriptors.reserve(sockets_.size());
    for (const auto& socket : sockets_) descriptors.push_back(socket.descriptor());
    if (!recorder_) {
      launch_.inbox->remove();
      static_cast<void>(stop_.wait(kSecond, descriptors));
      if (const auto call = sockets_.front().take_call()) call->answer({"", "0", recorder_.error().message});
      return;
    }
    while (true) {
      const int64_t pause_us = recorder().next_step_us() - now_us();
      const bool stopped = stop_.wait(runner_log_ ? std::min(pause_us, kStepPause) : pause_us, descriptors);
      // First, so that a step has begun before the phases inside it.
      recorder().tell(read_steps());
      for (const auto& socket : sockets_) {
        const auto call = socket.take_call();
        if (call && &socket != &sockets_.front() && script_still_runs()) {
          call->answer({job_call::kNotYours});
        } else if (call && !answer(*call)) {
          return;
        }
      }
      if (stopped || job_is_gone()) break;
      recorder().step();
    }
    finish({.cancelled = true});
  }

 private:
  Recorder& recorder() { return **recorder_; }
  [[nodiscard]] int64_t now_us() const { return system_.clock->monotonic_us(); }

  std::vector<JobMessage> read_steps() {
    std::vector<JobMessage> messages;
    if (!runner_log_) return messages;
    runner_log_->read([&](std::string_view line) {
      if (auto message = steps_.take(line)) messages.push_back(std::move(*message));
      return true;
    });
    return messages;
  }

  /// Its own calls come by the first socket. A shell on a terminal may be stopped from another.
  [[nodiscard]] bool script_still_runs() const {
    const auto& root = launch_.subject.job.root;
    const auto script = root && root != owner_ ? list_ancestors(system_.root, *root) : std::vector<Ancestor>{};
    return !script.empty() && !script.front().stat.exited();
  }

  /// A script inside the job that starts and stops a recording of its own does not end the job's.
  bool leaves(std::span<const std::string> callers) {
    const auto guest = std::ranges::find_first_of(guests_, callers);
    if (guest == guests_.end()) return false;
    guests_.erase(guest);
    return true;
  }

  bool job_is_gone() {
    if (owner_ && !system_.clock->process_cpu_us(*owner_)) return true;
    if (!recorder().subject_ended()) busy_us_ = now_us();
    const int64_t patience_us = launch_.subject.job.steps_follow_closely ? kLongestSilence / 20 : kLongestSilence;
    return !runner_log_ && !(owner_ && owner_ == launch_.subject.job.root) &&
           (now_us() - busy_us_ > patience_us || now_us() - launch_.monotonic_us > kLongestUnowned);
  }

  /// Whether the recording goes on.
  bool answer(const ControlCall& call) {
    const auto& verb = call.words.front();
    if (verb == job_call::kDescribe || verb == job_call::kJoin) {
      if (verb == job_call::kJoin && starter_.empty()) starter_ = call.words.back();
      if (verb == job_call::kJoin && call.words.back() != starter_) guests_.insert(call.words.back());
      const auto settings = settings_for_job(launch_);
      Words reply = {launch_.id, format("{}", settings.size())};
      reply.insert(reply.end(), settings.begin(), settings.end());
      call.answer(with_notices(std::move(reply), std::exchange(first_call_, false)));
    } else if (verb == job_call::kStop && leaves(call.words)) {
      call.answer({"", "the recording of the job around this script goes on"});
    } else if (verb == job_call::kStop && call.words.size() > 1) {
      const auto& told = call.words[1];
      // The step that stops the recording would otherwise show as unfinished.
      recorder().tell(steps_.end_current_step());
      finish(parse_job_status(told.empty() ? steps_.job_status() : told).value_or(Ending{}));
      const auto path = recorder().saved_path();
      call.answer(with_notices({path.empty() ? path : resolve_path(path)}, true));
      return false;
    } else if (verb == job_call::kDiscard) {
      recorder().discard();
      close_sockets();
      call.answer({""});
      return false;
    }
    return true;
  }

  Words with_notices(Words reply, bool wanted) {
    if (wanted) std::ranges::move(recorder().take_notices(), std::back_inserter(reply));
    return reply;
  }

  /// So that another recording of the job can start as soon as `stop` returns.
  void close_sockets() {
    for (auto& socket : sockets_) socket = {};
  }

  void finish(Ending ending) {
    close_sockets();
    ending.duration_us = now_us() - launch_.monotonic_us;
    auto report = recorder().conclude(ending);
    recorder().save(report);
  }

  const System system_;
  const Launch& launch_;
  std::optional<pid_t> owner_;
  StopRequest stop_;
  std::vector<ControlSocket> sockets_;
  std::optional<LineReader> runner_log_;
  RunnerLog steps_;
  Result<std::unique_ptr<Recorder>> recorder_;
  int64_t busy_us_;  // when the job last had a process
  bool first_call_ = true;
  std::string starter_;
  std::set<std::string> guests_;
};

}  // namespace

void record_job(const Launch& launch, std::vector<ControlSocket> sockets, std::optional<LineReader> runner_log) {
  JobRecorder(launch, std::move(sockets), std::move(runner_log)).run();
}

}  // namespace runmeter
