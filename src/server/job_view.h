#pragma once

#include "server/core.h"
#include "store/jobs.h"

namespace runmeter {

/// As in a list.
Json brief_job_json(Ledger& ledger, const StoredJob& job);
/// With the verdict on `share`, if the job has a recording.
Json whole_job_json(const Core& core, Ledger& ledger, const StoredJob& job, const Share* share);

}  // namespace runmeter
