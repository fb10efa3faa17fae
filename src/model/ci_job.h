#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace runmeter {

/// Where a run stands in a CI system or a batch scheduler. Empty means not known.
struct CiJob {
  std::string system;  // github, gitlab, buildkite, jenkins or slurm
  std::string project;
  std::string job;  // the same from run to run, and different for each leg of a matrix
  std::string run;
  std::string job_id;
  std::optional<int64_t> attempt;  // from 1
  std::string commit;
  std::string branch;
  std::string pull_request;  // its number, or else the event that stands for it
  std::string url;
  std::string runner;  // on GitHub, or the cluster of Slurm

  bool operator==(const CiJob&) const = default;
};

/// A variable's value, empty if it is not set.
using Variables = std::function<std::string(const char* name)>;

/// Reads only listed names, since secrets share their prefixes. `shown_name` is the job's name by the runner's word.
std::optional<CiJob> identify_ci_job(const Variables& variables, const std::string& shown_name = {});

std::string name_github_job(const std::string& workflow, const std::string& job);
/// What the job's scheduler and its recordings both know it by. Empty if too little is known.
std::string key_of(const CiJob& job);
std::string with_attempt(const std::string& key, std::optional<int64_t> attempt);

/// How a job's processes are told from their neighbours.
struct CiMarks {
  std::vector<std::string> settings;  // NAME=VALUE; each process of the job has them all
  bool one_tree = false;              // the outermost process that has them lasts as long as the job
  bool set_by_shell = false;          // the step's shell sets them itself, so its own environment lacks them
};

CiMarks find_ci_marks(const Variables& variables);

/// Without credentials and query, which may hold secrets.
std::string without_secrets(std::string_view url);

}  // namespace runmeter
