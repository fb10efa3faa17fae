#pragma once

// One function for each subcommand, each in its own file. They return the exit status.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collect/sources.h"
#include "history/history.h"
#include "record/options.h"

namespace runmeter {

struct RecordArguments {
  RecordOptions options;
  bool quiet = false;
};

struct ReadArguments {
  std::string run;
  Filter filter;
  int64_t limit = 20;
  bool json = false;
  bool markdown = false;
};

[[noreturn]] void command_run(const RecordArguments& arguments, const std::vector<std::string>& command);
int command_attach(const RecordArguments& arguments, const Subject& subject, std::optional<int64_t> duration_us);
int command_list(const ReadArguments& arguments);
int command_show(const ReadArguments& arguments);
int command_watch(const ReadArguments& arguments);
int command_metrics();
int command_doctor(const std::optional<std::string>& dcgm_url, bool json);
/// Not for users: a recording starts it.
int command_gpu_helper(const std::vector<std::string>& words);

}  // namespace runmeter
