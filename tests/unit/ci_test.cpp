#include <map>

#include <gmock/gmock.h>

#include "base/format.h"
#include "base/scan.h"
#include "import/runner_log.h"
#include "model/ci_job.h"
#include "model/runs_on.h"
#include "record/job_line.h"
#include "support/scripted_job.h"
#include "unit/property.h"

namespace runmeter {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Environment = std::map<std::string, std::string>;

Variables reading(const Environment& environment) {
  return [environment](const char* name) { return environment.contains(name) ? environment.at(name) : ""; };
}

CiJob identify(Environment changes, Environment base = {}, const std::string& shown_name = {}) {
  changes.merge(base);
  return identify_ci_job(reading(changes), shown_name).value_or(CiJob{});
}

const Environment kGitHub = {{"GITHUB_ACTIONS", "true"},      {"GITHUB_REPOSITORY", "acme/rocket"},
                             {"GITHUB_WORKFLOW", "CI"},       {"GITHUB_JOB", "test"},
                             {"GITHUB_RUN_ID", "9000000001"}, {"GITHUB_RUN_ATTEMPT", "1"},
                             {"GITHUB_SHA", "abc"},           {"GITHUB_REF", "refs/heads/release/2"},
                             {"GITHUB_EVENT_NAME", "push"},   {"GITHUB_SERVER_URL", "https://git.test"}};

TEST(CiIdentity, OnGitHub) {
  EXPECT_EQ(identify(kGitHub), (CiJob{"github", "acme/rocket", "CI / test", "9000000001", "", 1, "abc", "release/2", "",
                                      "https://git.test/acme/rocket/actions/runs/9000000001"}));
  EXPECT_TRUE(identify({{"GITHUB_RUN_ATTEMPT", "2"}}, kGitHub).url.ends_with("/9000000001/attempts/2"));
  EXPECT_TRUE(identify({{"RUNMETER_JOB_ID", "7"}}, kGitHub).url.ends_with("/9000000001/job/7"));
  EXPECT_EQ(identify({{"GITHUB_WORKFLOW", ".github/workflows/ci.yml"}}, kGitHub).job, "ci.yml / test");
}

TEST(CiIdentity, TheLegsOfAMatrixDiffer) {
  EXPECT_EQ(identify({{"RUNMETER_MATRIX", "arm, 3.12"}}, kGitHub).job, "CI / test (arm, 3.12)");
  EXPECT_EQ(identify({}, kGitHub, "test (arm, 3.12)").job, "CI / test (arm, 3.12)");
  EXPECT_EQ(identify({{"RUNMETER_MATRIX", "arm"}}, kGitHub, "test (arm)").job, "CI / test (arm)");
}

TEST(CiIdentity, WhatAPullRequestProposesIsNoRunOfTheDefaultBranch) {
  const auto from_fork = identify({{"GITHUB_REF", "refs/pull/12/merge"}, {"GITHUB_HEAD_REF", "main"}}, kGitHub);
  EXPECT_EQ(std::tuple(from_fork.branch, from_fork.pull_request), std::tuple("main", "12"));
  for (const char* event : {"pull_request_target", "merge_group", "issue_comment"})
    EXPECT_EQ(identify({{"GITHUB_REF", "refs/heads/main"}, {"GITHUB_EVENT_NAME", event}}, kGitHub).pull_request, event);
  EXPECT_EQ(identify({{"GITHUB_REF", "refs/tags/main"}}, kGitHub).branch, "");
}

TEST(CiIdentity, OnGitLab) {
  const Environment job = {{"GITLAB_CI", "true"},
                           {"CI_PROJECT_PATH", "acme/rocket"},
                           {"CI_JOB_NAME", "test: [arm]"},
                           {"CI_PIPELINE_ID", "5"},
                           {"CI_JOB_ID", "6"},
                           {"CI_JOB_RETRY_COUNT", "1"},
                           {"CI_COMMIT_SHA", "abc"},
                           {"CI_COMMIT_REF_NAME", "main"},
                           {"CI_JOB_URL", "https://ci:secret@git.test/-/jobs/6?token=secret"}};
  EXPECT_EQ(identify(job), (CiJob{"gitlab", "acme/rocket", "test: [arm]", "5", "6", 2, "abc", "main", "",
                                  "https://git.test/-/jobs/6"}));
  EXPECT_EQ(identify({{"CI_MERGE_REQUEST_IID", "3"}}, job).pull_request, "3");
  EXPECT_EQ(identify({{"CI_COMMIT_TAG", "main"}}, job).branch, "");
  EXPECT_EQ(identify({{"CI_JOB_URL", "javascript:alert(1)"}}, job).url, "");
}

TEST(CiIdentity, OnBuildkite) {
  EXPECT_EQ(identify({{"BUILDKITE", "true"},
                      {"BUILDKITE_ORGANIZATION_SLUG", "acme"},
                      {"BUILDKITE_PIPELINE_SLUG", "rocket"},
                      {"BUILDKITE_LABEL", "test"},
                      {"BUILDKITE_PARALLEL_JOB", "0"},
                      {"BUILDKITE_PARALLEL_JOB_COUNT", "4"},
                      {"BUILDKITE_BUILD_NUMBER", "5"},
                      {"BUILDKITE_JOB_ID", "j"},
                      {"BUILDKITE_RETRY_COUNT", "0"},
                      {"BUILDKITE_COMMIT", "abc"},
                      {"BUILDKITE_BRANCH", "main"},
                      {"BUILDKITE_PULL_REQUEST", "false"},
                      {"BUILDKITE_BUILD_URL", "https://ci.test/5"}}),
            (CiJob{"buildkite", "acme/rocket", "test 1/4", "5", "j", 1, "abc", "main", "", "https://ci.test/5#j"}));
}

TEST(CiIdentity, TheBranchesOfAJenkinsProjectShareAHistory) {
  const Environment job = {{"JENKINS_URL", "https://ci.test/"}, {"BUILD_NUMBER", "5"}, {"BUILD_TAG", "t"}};
  const auto pull = identify({{"JOB_NAME", "acme/rocket/PR-3"}, {"BRANCH_NAME", "PR-3"}, {"CHANGE_ID", "3"}}, job);
  EXPECT_EQ(std::tuple(pull.project, pull.job, pull.pull_request), std::tuple("acme/rocket", "rocket", "3"));
  const auto plain = identify({{"JOB_NAME", "acme/nightly"}, {"GIT_BRANCH", "origin/main"}}, job);
  EXPECT_EQ(std::tuple(plain.job, plain.branch, plain.run), std::tuple("nightly", "main", "5"));
}

TEST(CiIdentity, OnSlurm) {
  const Environment job = {{"SLURM_JOB_ID", "8"}, {"SLURM_JOB_NAME", "train"}, {"SLURM_JOB_ACCOUNT", "vision"}};
  EXPECT_EQ(identify({{"SLURM_ARRAY_JOB_ID", "7"}, {"SLURM_RESTART_COUNT", "2"}}, job),
            (CiJob{"slurm", "vision", "train", "7", "8", 3}));
  EXPECT_EQ(identify({{"SLURM_JOB_NAME", "wrap"}}, job).job, "");
  EXPECT_EQ(identify(job, kGitHub).system, "github");
}

TEST(CiIdentity, OutsideCiThereIsNone) {
  EXPECT_EQ(identify_ci_job(reading({{"CI", "true"}, {"GITHUB_ACTIONS", "false"}})), std::nullopt);
  // A shell on a Jenkins machine has this one too.
  EXPECT_EQ(identify_ci_job(reading({{"JENKINS_HOME", "/var/lib/jenkins"}})), std::nullopt);
}

TEST(CiIdentity, NoSecretIsEvenRead) {
  for (const std::string sign : {"GITHUB_ACTIONS", "GITLAB_CI", "BUILDKITE", "BUILD_TAG", "SLURM_JOB_ID"}) {
    const auto job = identify_ci_job([&](const char* name) {
      EXPECT_THAT(name, Not(testing::ContainsRegex("TOKEN|PASSWORD|SECRET|REPOSITORY_URL|JWT")));
      return name == sign || name == std::string("JENKINS_URL") ? "1" : "";
    });
    EXPECT_TRUE(job) << sign;
  }
}

TEST(RunsOn, ThePackedFormIsRead) {
  const auto gpu = parse_runs_on("machine/gpu=l4/metrics_interval=5/team=Vision");
  EXPECT_EQ(std::tuple(gpu.record, gpu.interval_us, gpu.rented), std::tuple(true, 5 * kSecond, true));
  EXPECT_THAT(gpu.labels, ElementsAre(Label{"gpu", "l4"}, Label{"team", "Vision"}));
  const auto off = parse_runs_on(" machine / CPU=32 , Tenancy=Spot/metrics=False ");
  EXPECT_EQ(std::tuple(off.record, off.cpus, off.spot), std::tuple(false, 32, true));
  EXPECT_THAT(off.warnings, ElementsAre());
  EXPECT_FALSE(parse_runs_on("self-hosted,linux").rented);
}

TEST(RunsOn, ABadValueNamesTheRangeAndTakesTheDefault) {
  for (const char* value : {"0", "61", "0.5", "-1", "soon", ""}) {
    const auto label = parse_runs_on(format("machine/metrics_interval={}", value));
    EXPECT_EQ(label.interval_us, std::nullopt);
    EXPECT_THAT(label.warnings, ElementsAre(HasSubstr("1 to 60 seconds; using the default, 1")));
  }
  const auto label = parse_runs_on("machine/metrics=maybe/cpu=nan/tenancy=cheap");
  EXPECT_EQ(std::tuple(label.record, label.cpus, label.spot, label.rented),
            std::tuple(true, std::nullopt, std::nullopt, false));
  EXPECT_EQ(label.warnings.size(), 3);
}

TEST(RunsOn, ARewrittenLabelHasTheChangeAndKeepsTheRest) {
  expect_property([] {
    const auto part = rc::gen::element<std::string>("machine", "cpu=8", "CPU=x", "gpu=l4", "metrics=false", "a=b=c",
                                                    "=", " ", "metrics_interval=5", "tenancy=spot");
    const auto text = join(*rc::gen::resize(12, rc::gen::container<std::vector<std::string>>(part)), "/");
    const auto before = parse_runs_on(text);
    const auto after = parse_runs_on(rewrite_runs_on(text, {{"cpu", "4"}, {"gpu", ""}}));
    RC_ASSERT(after.cpus == 4.0 && after.warnings.empty());
    RC_ASSERT(std::ranges::count(after.labels, "gpu", &Label::key) == 0);
    RC_ASSERT(after.record == before.record && after.interval_us == before.interval_us && after.spot == before.spot);
  });
}

std::string label_after(ScriptedJob job, const std::string& label) {
  job.run.identity.runs_on = label;
  return job.verdict().advice.value_or(Advice{}).runs_on;
}

TEST(RunsOn, TheAdviceIsALabelToPaste) {
  const auto using_up = [](double cores, double gibibytes) {
    return ScriptedJob()
        .set(Metric::cpu_total, cores)
        .set(Metric::memory_used, gibibytes * kGiB)
        .set(Metric::memory_peak, gibibytes * kGiB);
  };
  EXPECT_EQ(label_after(using_up(1, 2), "machine/cpu=8/tenancy=spot"), "machine/cpu=2/tenancy=spot");
  // Its memory comes with the CPUs.
  EXPECT_EQ(label_after(using_up(1, 10), "machine/cpu=8"), "machine/cpu=4");
  EXPECT_EQ(label_after(using_up(1, 27), "machine/cpu=8"), "machine/cpu=8");
  EXPECT_EQ(label_after(using_up(1, 2), ""), "");
  EXPECT_THAT(label_after(using_up(1, 2).add_gpu(0.8), "machine/gpu=l4"), HasSubstr("gpu=l4"));
  EXPECT_EQ(label_after(using_up(1, 2).add_gpu(0, 0), "machine/gpu=l4"), "machine/cpu=2");
}

TEST(JobStatus, IsReadAsEachSystemSpellsIt) {
  EXPECT_EQ(parse_job_status("Succeeded")->exit_code, 0);
  EXPECT_EQ(parse_job_status("failed")->exit_code, 1);
  EXPECT_EQ(parse_job_status(" 137")->exit_code, 137);
  EXPECT_TRUE(parse_job_status("Canceled")->cancelled);
  EXPECT_TRUE(parse_job_status("143")->cancelled);
  EXPECT_EQ(parse_job_status("")->exit_code, std::nullopt);
  EXPECT_FALSE(parse_job_status("256"));
}

TEST(RunnerLog, StepsThatRunBecomePhases) {
  RunnerLog log;
  std::string told;
  for (const char* text : {"Processing step: DisplayName='It's built'", "Starting the step.",
                           "Step result: ", "Current state: job state = ''", "Processing step: DisplayName='skipped'",
                           "Step result: Skipped", "Processing step: DisplayName='test'", "Starting the step.",
                           "Step result: Failed", "Current state: job state = 'Failed'"}) {
    if (const auto message = log.take(format("[2027-01-02 13:16:27Z INFO StepsRunner] {}", text)))
      told += to_line(*message);
  }
  EXPECT_EQ(told, "begin It's built\nend It's built\nbegin test\nexit=1 end test\n");
  EXPECT_EQ(log.job_status(), "Failed");
  EXPECT_EQ(log.take("[2027-01-02 13:16:27Z INFO Worker] INFO StepsRunner] Starting the step."), std::nullopt);
  EXPECT_EQ(RunnerLog::find_job_name(R"x(  "jobDisplayName": "test (\"a\", \u00e9)",)x"), "test (\"a\", é)");
}

}  // namespace
}  // namespace runmeter
