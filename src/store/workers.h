#pragma once

#include <string>

#include "render/json_values.h"
#include "store/ledger.h"

namespace runmeter {

/// `news` is the body of a heartbeat. Throws a Refusal.
void take_heartbeat(Ledger& ledger, const std::string& worker, const Json& news);
/// Each with its last heartbeat.
Json list_workers(Ledger& ledger);
int64_t count_connected_workers(Ledger& ledger);
/// The means of a worker's figures in steps of whole minutes, and the share of each step in which it was heard.
Json read_worker_history(Ledger& ledger, const std::string& worker, int64_t from_us, int64_t to_us, int64_t points);
void forget_workers(Ledger& ledger, int64_t before_us);

}  // namespace runmeter
