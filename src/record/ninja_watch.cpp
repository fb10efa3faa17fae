#include "record/ninja_watch.h"

#include <algorithm>

#include "base/format.h"
#include "base/scan.h"
#include "collect/lineage.h"
#include "import/ninja_log.h"
#include "os/line_reader.h"

namespace runmeter {

NinjaWatch::Build NinjaWatch::begin(const Process& ninja, std::vector<JobMessage>& messages) {
  const auto& clock = *system_.clock;
  const int64_t age_us = clock.since_boot_us() - (ninja.stat().start_tick * kTickUs);
  Build build{.pid = ninja.pid(), .started_unix_us = clock.unix_us() - age_us};
  follow(build);
  // CMake tries out the compiler with a Ninja for each question.
  if (build.log.empty() || build.log.find("/CMakeFiles/") != std::string::npos || builds_left_ == 0) return build;
  --builds_left_;
  build.phase_id = format("ninja-{}", build.pid);
  const auto outer = find_setting(read_environment(system_.root, build.pid), kPhaseVariable).value_or("");
  std::string_view words = outer;
  messages.push_back({.name = "ninja",
                      .unix_us = build.started_unix_us,
                      .id = build.phase_id,
                      .parent_id = std::string(outer.empty() ? JobMessage::kNoParent : take_word(words))});
  return build;
}

void NinjaWatch::follow(Build& build) const {
  build.seen_unix_us = system_.clock->unix_us();
  if (build.log_is_open) return;
  // It opens the log when the first target ends, and `builddir` may put that anywhere.
  const auto& root = system_.root;
  const auto open =
      find_open_file(root, build.pid, [](std::string_view path) { return path.ends_with("/.ninja_log"); });
  build.log_is_open = open.has_value();
  if (open) {
    build.log = *open;
  } else if (const auto folder = root.link_target(format("/proc/{}/cwd", build.pid)); !folder.empty()) {
    build.log = folder + "/.ninja_log";
  }
}

void NinjaWatch::end(const Build& build, std::vector<JobMessage>& messages) {
  if (build.phase_id.empty()) return;
  NinjaLog log(build.started_unix_us);
  const auto status = status_of(build.log).value_or(FileStatus{});
  const auto before = std::exchange(read_[build.log], status);
  const bool appended = before.inode == status.inode && before.size <= status.size;
  if (auto lines = LineReader::open(build.log, appended ? before.size : 0)) {
    lines->read([&](std::string_view line) {
      log.take(line);
      return true;
    });
  }
  // A file server's clock may differ from ours.
  const int64_t written_us =
      std::min(std::max(status.modified_unix_us, build.started_unix_us), system_.clock->unix_us());
  auto targets = log.to_phases(build.phase_id, written_us, targets_left_ / 3);
  targets_left_ -= std::min(targets_left_, targets.size() / 2);
  for (auto& message : targets) {
    message.unix_us = std::max(message.unix_us.value_or(0), build.started_unix_us);
    messages.push_back(std::move(message));
  }
  messages.push_back({.verb = JobMessage::Verb::end,
                      .unix_us = std::max(build.seen_unix_us, log.empty() ? 0 : written_us),
                      .id = build.phase_id});
}

void NinjaWatch::look(const ProcessTree& tree, std::vector<JobMessage>& messages) {
  if (builds_.empty() && tree.unchanged()) return;
  std::vector<const Process*> running;
  for (const auto& member : tree.members()) {
    const auto& stat = member->process->stat();
    if (!stat.name.starts_with("ninja") || stat.forked_only || stat.exited()) continue;
    // A command that Ninja is starting has Ninja's name until it has called exec.
    const bool starting = member->parent != nullptr && member->parent->process->stat().name == stat.name;
    if (!starting && among("ninja ninja-build", stat.name)) running.push_back(member->process.get());
  }
  std::erase_if(builds_, [&](Build& build) {
    const bool runs = std::erase_if(running, [&](const Process* ninja) { return ninja->pid() == build.pid; }) > 0;
    runs ? follow(build) : end(build, messages);
    return !runs;
  });
  for (const auto* ninja : running) builds_.push_back(begin(*ninja, messages));
}

void NinjaWatch::finish(std::vector<JobMessage>& messages) {
  for (const auto& build : std::exchange(builds_, {})) end(build, messages);
}

}  // namespace runmeter
