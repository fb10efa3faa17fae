#include "import/runner_log.h"

#include "base/scan.h"
#include "import/json_lookup.h"

namespace runmeter {
namespace {

/// What stands between `opening` and the apostrophe at the line's end.
std::optional<std::string_view> quoted_after(std::string_view text, std::string_view opening) {
  if (!text.starts_with(opening)) return std::nullopt;
  text.remove_prefix(opening.size());
  return text.substr(0, text.rfind('\''));
}

}  // namespace

bool RunnerLog::is_its_path(std::string_view path) {
  return base_name(path).starts_with("Worker_") && path.ends_with(".log");
}

std::optional<std::string> RunnerLog::find_job_name(std::string_view line) {
  constexpr std::string_view kKey = R"(  "jobDisplayName": )";
  if (!line.starts_with(kKey)) return std::nullopt;
  return text_at(parse_json(line.substr(kKey.size(), line.rfind('"') + 1 - kKey.size())), {});
}

std::vector<JobMessage> RunnerLog::end_current_step() {
  if (!std::exchange(running_, false)) return {};
  return {{.verb = JobMessage::Verb::end, .name = step_}};
}

std::optional<JobMessage> RunnerLog::take(std::string_view line) {
  // [2027-01-02 13:16:27Z INFO StepsRunner] Starting the step.
  constexpr size_t kDateEnd = 21;
  constexpr std::string_view kSource = " INFO StepsRunner] ";
  if (!line.starts_with('[') || line.size() < kDateEnd || !line.substr(kDateEnd).starts_with(kSource))
    return std::nullopt;
  const auto text = trim(line.substr(kDateEnd + kSource.size()));
  if (const auto name = quoted_after(text, "Processing step: DisplayName='")) {
    step_ = trim(*name).empty() ? "step" : trim(*name);
  } else if (const auto state = quoted_after(text, "Current state: job state = '")) {
    job_status_ = state->empty() ? "success" : *state;
  } else if (text == "Starting the step." && !std::exchange(running_, true)) {
    return JobMessage{.verb = JobMessage::Verb::begin, .name = step_};
  } else if (text.starts_with("Step result:") && std::exchange(running_, false)) {
    return JobMessage{.verb = JobMessage::Verb::end,
                      .name = step_,
                      .exit_code = text.ends_with("Failed") ? std::optional(1) : std::nullopt};
  }
  return std::nullopt;
}

}  // namespace runmeter
