#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/report.h"
#include "config/settings.h"
#include "history/job_index.h"
#include "history/price_store.h"
#include "record/remote_history.h"

namespace runmeter {

/// Gathers what a verdict depends on from this machine: the settings, the history and the prices.
class Assessor {
 public:
  /// What is wrong with the prices goes to `notices`.
  Assessor(Settings settings, std::vector<std::string>& notices);

  /// From now on the server's runs count too, if one is set. `warn` hears why they could not be had.
  void use_server(std::function<void(std::string_view)> warn);
  [[nodiscard]] const std::optional<RemoteHistory>& server() const { return server_; }

  [[nodiscard]] std::vector<PastRun> find_past(const Report& report,
                                               const std::optional<std::string>& branch = {}) const;
  [[nodiscard]] Verdict assess(const Report& report) const { return assess(report, find_past(report)); }
  /// A verdict takes a third of a millisecond, which a command of a few would feel. `show` still gives it one.
  static bool is_worth_it(const Report& report);
  /// Of a run that has just ended, at the least cost: a brief one on a machine of no known price gets no servers.
  [[nodiscard]] Verdict assess_at_exit(const Report& report, const std::vector<PastRun>& on_server) const;
  [[nodiscard]] Verdict assess(const Report& report, std::span<const PastRun> past) const;
  /// Only the cost.
  [[nodiscard]] Verdict price(const Report& report) const;

 private:
  Settings settings_;
  std::optional<History> history_;
  PriceStore prices_;
  std::optional<RemoteHistory> server_;
  std::function<void(std::string_view)> warn_;
};

}  // namespace runmeter
