#pragma once

// The names and sentences that every output format shares.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/checkup.h"
#include "analysis/gate.h"
#include "analysis/report.h"
#include "analysis/xid.h"

namespace runmeter {

std::string_view name_of(State state);
std::string_view name_of(Target target);
std::string_view name_of(Limit::Source source);
std::string_view name_of(Event::Type type);
std::string_view name_of(Holding holding);
std::string_view name_of(ThrottleCause cause);
std::string_view name_of(Check::Status status);
std::string_view name_of(Checkup::Status status);

std::string short_id(const Report& report);
/// "exit 0", "SIGTERM", "out of memory", "running", "lost".
std::string short_outcome(const Report& report);
/// "finished in 3.40 s", "failed with exit code 2 after 1m 05s".
std::string describe_outcome(const Report& report);
std::string describe(const Event& event, const Report& report);
std::string describe(const Hardware& hardware);
std::string describe(const Cloud& cloud);
std::string describe(const CiJob& job);
std::string describe(const Sharing& sharing);
/// "gpu-low, 5m 00s to 1h 10m".
std::string describe_source(const Finding& finding);
std::optional<std::string> describe(const Damage& damage);
bool went_wrong(const Report& report);

/// "≥" if the figure is only a lower bound.
std::string_view bound_sign(const Report& report, std::string_view figure);

}  // namespace runmeter
