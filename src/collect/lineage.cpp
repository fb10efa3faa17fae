#include "collect/lineage.h"

#include <algorithm>

#include "base/format.h"
#include "base/scan.h"

namespace runmeter {
namespace {

constexpr size_t kDeepest = 64;

bool is_shell(const Ancestor& process) {
  // A script's process has the script's name.
  return among("ash bash dash fish ksh pwsh sh zsh", process.stat.name) || process.stat.name.ends_with(".sh");
}

bool is_launcher(const Ancestor& process) {
  return among("env flock nice nohup runuser setsid su sudo time timeout", process.stat.name);
}

/// It may end with the step that it started.
bool is_go_between(const Ancestor& process) { return is_shell(process) || is_launcher(process); }

bool runs_a_script(const Root& root, const Ancestor& process) {
  Ancestor interpreter;
  interpreter.stat.name = base_name(root.link_target(format("/proc/{}/exe", process.pid)));
  return is_shell(process) || is_shell(interpreter);
}

/// Its children are anyone's orphans and services.
bool is_init(const Ancestor& process) {
  return process.pid == 1 || among("containerd-shim dumb-init init systemd tini", process.stat.name);
}

}  // namespace

std::vector<Ancestor> list_ancestors(const Root& root, pid_t first) {
  std::vector<Ancestor> ancestors;
  for (pid_t pid = first; pid > 0 && ancestors.size() < kDeepest; pid = ancestors.back().stat.parent) {
    auto stat = parse_process_stat(root.read_word(format("/proc/{}/stat", pid)));
    if (!stat) break;
    ancestors.push_back({pid, std::move(*stat)});
  }
  return ancestors;
}

std::vector<Ancestor> list_callers(const Root& root, pid_t parent) {
  auto ancestors = list_ancestors(root, parent);
  ancestors.erase(ancestors.begin(), std::ranges::find_if_not(ancestors, is_launcher));
  return ancestors;
}

std::string read_environment(const Root& root, pid_t pid) {
  const auto settings = root.read(format("/proc/{}/environ", pid)).value_or("");
  return settings.empty() ? "" : '\0' + settings + '\0';
}

std::optional<std::string> find_setting(std::string_view environment, std::string_view name) {
  const size_t start = environment.find('\0' + std::string(name) + '=');
  if (start == std::string_view::npos) return std::nullopt;
  environment.remove_prefix(start + name.size() + 2);
  return std::string(take_until(environment, '\0'));
}

bool has_settings(std::string_view environment, std::span<const std::string> settings) {
  return std::ranges::all_of(settings, [&](const std::string& setting) {
    return environment.find('\0' + setting + '\0') != std::string_view::npos;
  });
}

std::optional<std::string> find_open_file(const Root& root, pid_t pid, bool (*wanted)(std::string_view path)) {
  const auto folder = format("/proc/{}/fd/", pid);
  for (const auto& number : root.list(folder)) {
    if (auto path = root.link_target(folder + number); wanted(path)) return path;
  }
  return std::nullopt;
}

JobScope find_job_scope(const Root& root, std::span<const Ancestor> ancestors, const CiMarks& marks) {
  JobScope scope{.marks = marks.settings, .steps_follow_closely = marks.set_by_shell};
  const bool marked = !scope.marks.empty();
  size_t inside = 0;  // how many of the ancestors are the job's
  while (marked && inside < ancestors.size() &&
         has_settings(read_environment(root, ancestors[inside].pid), scope.marks))
    ++inside;
  // A script that set the marks itself lacks them, but is the job's all the same.
  const bool sets_marks = marks.set_by_shell && inside < ancestors.size() && runs_a_script(root, ancestors[inside]);
  if (sets_marks || (!marked && !ancestors.empty() && runs_a_script(root, ancestors[0]))) ++inside;
  if (inside > 0) scope.root = ancestors[inside - 1].pid;

  // Whatever else runs in someone's terminal is no step of the job.
  if (inside > 0 && (marked ? marks.one_tree : ancestors[0].stat.has_terminal)) {
    scope.owner = scope.root;
    return scope;
  }
  for (const auto& ancestor : ancestors.subspan(inside)) {
    if (is_init(ancestor) && !marked) break;
    scope.runners.push_back(ancestor.pid);
    if (is_go_between(ancestor) || runs_a_script(root, ancestor)) continue;
    if (!is_init(ancestor)) scope.owner = ancestor.pid;
    break;
  }
  return scope;
}

}  // namespace runmeter
