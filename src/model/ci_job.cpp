#include "model/ci_job.h"

#include <algorithm>
#include <array>

#include "base/format.h"
#include "base/hash.h"
#include "base/scan.h"

namespace runmeter {
namespace {

constexpr size_t kLongestText = 1024;

std::string first_of(const Variables& get, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (auto value = get(name); !value.empty()) return value;
  }
  return {};
}

std::string join_known(std::vector<std::string> parts, std::string_view separator) {
  std::erase(parts, "");
  return join(parts, separator);
}

std::string after_prefix(std::string_view text, std::string_view prefix) {
  return std::string(text.starts_with(prefix) ? text.substr(prefix.size()) : "");
}

std::optional<int64_t> attempt_after(const std::string& retries) {
  const auto count = parse_count(retries);
  return count && *count < INT32_MAX ? std::optional(*count + 1) : std::nullopt;
}

CiJob on_github(const Variables& get, const std::string& shown_name) {
  const auto key = shown_name.empty() || !get("RUNMETER_MATRIX").empty() ? get("GITHUB_JOB") : shown_name;
  CiJob job{.project = get("GITHUB_REPOSITORY"),
            .job = name_github_job(get("GITHUB_WORKFLOW"), key),
            .run = get("GITHUB_RUN_ID"),
            .job_id = get("RUNMETER_JOB_ID"),
            .attempt = parse_count(get("GITHUB_RUN_ATTEMPT")),
            .commit = get("GITHUB_SHA"),
            .branch = get("GITHUB_HEAD_REF"),
            .runner = get("RUNNER_NAME")};
  const auto ref = get("GITHUB_REF");
  const auto pull = after_prefix(ref, "refs/pull/");
  job.pull_request = pull.substr(0, pull.find('/'));
  // These run under the default branch's name, but build what a pull request proposes.
  const auto event = get("GITHUB_EVENT_NAME");
  if (pull.empty() && (event.starts_with("pull_request") || among("merge_group issue_comment", event)))
    job.pull_request = event;
  if (job.branch.empty()) job.branch = ref.empty() ? get("GITHUB_REF_NAME") : after_prefix(ref, "refs/heads/");
  if (const auto server = get("GITHUB_SERVER_URL"); !server.empty() && !job.run.empty()) {
    job.url = format("{}/{}/actions/runs/{}", server, job.project, job.run);
    if (!job.job_id.empty()) {
      job.url += "/job/" + job.job_id;
    } else if (job.attempt > 1) {
      job.url += format("/attempts/{}", job.attempt.value_or(1));
    }
  }
  return job;
}

CiJob on_gitlab(const Variables& get, const std::string& /*shown_name*/) {
  return {.project = get("CI_PROJECT_PATH"),
          .job = get("CI_JOB_NAME"),
          .run = get("CI_PIPELINE_ID"),
          .job_id = get("CI_JOB_ID"),
          .attempt = attempt_after(get("CI_JOB_RETRY_COUNT")),
          .commit = get("CI_COMMIT_SHA"),
          .branch = get("CI_COMMIT_TAG").empty() ? first_of(get, {"CI_MERGE_REQUEST_SOURCE_BRANCH_NAME",
                                                                  "CI_COMMIT_BRANCH", "CI_COMMIT_REF_NAME"})
                                                 : "",
          .pull_request = first_of(get, {"CI_MERGE_REQUEST_IID", "CI_EXTERNAL_PULL_REQUEST_IID"}),
          .url = get("CI_JOB_URL")};
}

CiJob on_buildkite(const Variables& get, const std::string& /*shown_name*/) {
  const auto pull = get("BUILDKITE_PULL_REQUEST");
  // The legs of a matrix share their key, and differ in their labels.
  CiJob job{.project = join_known({get("BUILDKITE_ORGANIZATION_SLUG"), get("BUILDKITE_PIPELINE_SLUG")}, "/"),
            .job = first_of(get, {"BUILDKITE_LABEL", "BUILDKITE_STEP_KEY"}),
            .run = first_of(get, {"BUILDKITE_BUILD_NUMBER", "BUILDKITE_BUILD_ID"}),
            .job_id = get("BUILDKITE_JOB_ID"),
            .attempt = attempt_after(get("BUILDKITE_RETRY_COUNT")),
            .commit = get("BUILDKITE_COMMIT"),
            .branch = get("BUILDKITE_TAG").empty() ? get("BUILDKITE_BRANCH") : "",
            .pull_request = pull == "false" ? "" : pull,
            .url = get("BUILDKITE_BUILD_URL")};
  if (const auto shard = attempt_after(get("BUILDKITE_PARALLEL_JOB")))
    job.job += format(" {}/{}", *shard, get("BUILDKITE_PARALLEL_JOB_COUNT"));
  if (!job.url.empty() && !job.job_id.empty()) job.url += "#" + job.job_id;
  return job;
}

CiJob on_jenkins(const Variables& get, const std::string& /*shown_name*/) {
  auto path = get("JOB_NAME");
  // In a multibranch project the last part is the branch, and the branches should share a history.
  if (!get("BRANCH_NAME").empty()) path = path.substr(0, path.rfind('/'));
  auto branch = first_of(get, {"CHANGE_BRANCH", "BRANCH_NAME", "GIT_BRANCH"});
  for (const std::string_view prefix : {"refs/heads/", "refs/remotes/", "origin/"}) {
    if (branch.starts_with(prefix)) branch.erase(0, prefix.size());
  }
  return {.project = path,
          .job = std::string(base_name(path)),
          .run = get("BUILD_NUMBER"),
          .job_id = get("BUILD_TAG"),
          .commit = get("GIT_COMMIT"),
          .branch = get("TAG_NAME").empty() ? branch : "",
          .pull_request = first_of(get, {"CHANGE_ID", "ghprbPullId"}),
          .url = get("BUILD_URL")};
}

CiJob on_slurm(const Variables& get, const std::string& /*shown_name*/) {
  const auto name = get("SLURM_JOB_NAME");
  return {.project = get("SLURM_JOB_ACCOUNT"),
          .job = among("bash interactive sbatch sh wrap zsh", name) ? "" : name,
          .run = first_of(get, {"SLURM_ARRAY_JOB_ID", "SLURM_JOB_ID"}),
          .job_id = get("SLURM_JOB_ID"),
          .attempt = attempt_after(get("SLURM_RESTART_COUNT")).value_or(1),
          .runner = get("SLURM_CLUSTER_NAME")};
}

struct CiSystem {
  const char* name;
  std::string_view signs;  // variables that only its jobs have all of
  CiJob (*identify)(const Variables&, const std::string&);
  std::string_view marks;
  bool one_tree = false;
  bool set_by_shell = false;
};

/// A CI job may hand its work to Slurm, and is then still the CI's job.
constexpr auto kSystems = std::to_array<CiSystem>({
    {"github", "GITHUB_ACTIONS", on_github,
     "RUNNER_TRACKING_ID RUNNER_NAME GITHUB_RUN_ID GITHUB_RUN_ATTEMPT GITHUB_JOB"},
    {"gitlab", "GITLAB_CI", on_gitlab, "CI_JOB_ID", false, true},
    {"buildkite", "BUILDKITE", on_buildkite, "BUILDKITE_JOB_ID", true},
    {"jenkins", "JENKINS_URL BUILD_TAG", on_jenkins, "BUILD_TAG NODE_NAME EXECUTOR_NUMBER"},
    {"jenkins", "JENKINS_HOME BUILD_TAG", on_jenkins, "BUILD_TAG NODE_NAME EXECUTOR_NUMBER"},
    {"slurm", "SLURM_JOB_ID", on_slurm, "SLURM_JOB_ID", true},
});

const CiSystem* find_system(const Variables& get) {
  const auto is_set = [&](std::string_view name) {
    const auto value = get(std::string(name).c_str());
    return !value.empty() && value != "false";
  };
  const auto* found = std::ranges::find_if(
      kSystems, [&](const CiSystem& system) { return std::ranges::all_of(split(system.signs, ' '), is_set); });
  return found == kSystems.end() ? nullptr : found;
}

}  // namespace

std::optional<CiJob> identify_ci_job(const Variables& variables, const std::string& shown_name) {
  const auto* system = find_system(variables);
  if (system == nullptr) return std::nullopt;
  auto job = system->identify([&](const char* name) { return variables(name).substr(0, kLongestText); },
                              shown_name.substr(0, kLongestText));
  job.system = system->name;
  if (const auto leg = variables("RUNMETER_MATRIX"); !leg.empty())
    job.job += format(" ({})", leg.substr(0, kLongestText));
  job.url = job.url.starts_with("https://") || job.url.starts_with("http://") ? without_secrets(job.url) : "";
  return job;
}

std::string name_github_job(const std::string& workflow, const std::string& job) {
  // A workflow with no name goes by its path.
  const auto file = after_prefix(workflow, ".github/workflows/");
  return join_known({file.empty() ? workflow : file, job}, " / ");
}

std::string key_of(const CiJob& job) {
  if (!job.job_id.empty()) return join_known({job.system, job.system == "slurm" ? job.runner : "", job.job_id}, "/");
  // A hook is not told the job's number.
  return job.runner.empty() ? "" : format("{}/{}/{}", job.system, job.run, stable_id(job.runner + '\n' + job.job));
}

std::string with_attempt(const std::string& key, std::optional<int64_t> attempt) {
  return attempt > 1 && !key.empty() ? format("{}#{}", key, attempt.value_or(1)) : key;
}

CiMarks find_ci_marks(const Variables& variables) {
  const auto* system = find_system(variables);
  if (system == nullptr) return {};
  CiMarks marks;
  for (const auto name : split(system->marks, ' ')) {
    if (const auto value = variables(std::string(name).c_str()); !value.empty())
      marks.settings.push_back(format("{}={}", name, value));
  }
  marks.one_tree = system->one_tree && !marks.settings.empty();
  marks.set_by_shell = system->set_by_shell;
  return marks;
}

std::string without_secrets(std::string_view url) {
  std::string safe(url.substr(0, url.find('?')));
  const size_t scheme = safe.find("://");
  if (scheme == std::string::npos) return safe;
  const size_t host = scheme + 3;
  const size_t at = safe.rfind('@', safe.find('/', host));
  if (at != std::string::npos && at >= host) safe.erase(host, at + 1 - host);
  return safe;
}

}  // namespace runmeter
