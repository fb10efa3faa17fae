#include "record/job_key.h"

#include <unistd.h>

#include <algorithm>

#include "base/format.h"
#include "base/hash.h"
#include "base/scan.h"
#include "collect/lineage.h"

namespace runmeter {
namespace {

bool is_below_a_recorder(const Root& root) {
  return std::ranges::any_of(list_ancestors(root, getppid()),
                             [](const Ancestor& each) { return each.stat.name == "runmeter"; });
}

std::string choose_key(const Identity& identity, const Root& root, const Variables& get) {
  const bool whole_job = identity.target == Target::job || identity.target == Target::runner;
  const bool inside = !identity.parent_id.empty();
  const bool spread = identity.layout.nodes > 1 || identity.layout.siblings > 0;
  if (const auto given = get("RUNMETER_JOB_KEY"); !given.empty()) return inside ? "" : given.substr(0, 1024);
  const auto& ci = identity.ci;
  // What srun starts is no child of the batch script, so it is a part of the job and not inside its recording.
  const bool of_step = !get("SLURM_STEP_NUM_NODES").empty();
  const bool part_of_slurm_job =
      ci && ci->system == "slurm" && (inside ? of_step && !is_below_a_recorder(root) : spread);
  if (ci && (whole_job || part_of_slurm_job)) return with_attempt(key_of(*ci), ci->attempt);
  const auto meeting = get("MASTER_ADDR");
  if (meeting.empty() || inside || parse_count(get("WORLD_SIZE")).value_or(parse_count(get("NNODES")).value_or(0)) < 2)
    return {};
  return "torch/" +
         stable_id(format("{}\n{}\n{}\n{}", meeting, get("MASTER_PORT"), get("TORCHELASTIC_RUN_ID"), identity.name));
}

}  // namespace

void place_in_fleet(Identity& identity, const Root& root, const Variables& variables) {
  identity.job_key = choose_key(identity, root, variables);
  for (const char* name : {"RANK", "NODE_RANK", "SLURM_PROCID"}) {
    const auto rank = identity.job_key.empty() ? std::nullopt : parse_count(variables(name));
    if (!rank) continue;
    identity.rank = *rank;
    break;
  }
  for (const char* name : {"GITHUB_ACTOR", "GITLAB_USER_LOGIN", "SLURM_JOB_USER", "USER", "LOGNAME"}) {
    if (identity.user.empty()) identity.user = variables(name).substr(0, 256);
  }
}

}  // namespace runmeter
