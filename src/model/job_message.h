#pragma once

// The lines in which a job tells of its phases and its own metrics. docs/phases.md is the specification.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "model/cache_use.h"

namespace runmeter {

inline constexpr const char* kEventsVariable = "RUNMETER_EVENTS";
inline constexpr const char* kPhaseVariable = "RUNMETER_PHASE";
inline constexpr size_t kLongestMessage = 4096;

struct JobMessage {
  enum class Verb : uint8_t { begin, end, metric, count, cache };
  static constexpr std::string_view kNoParent = "-";

  Verb verb = Verb::begin;
  std::string name;
  double value = 0;
  std::optional<int64_t> unix_us;
  std::string id;
  std::string parent_id;
  std::optional<int64_t> bytes;
  std::optional<int64_t> exit_code;
  CacheUse cache;  // with no name

  bool operator==(const JobMessage&) const = default;
};

std::optional<JobMessage::Verb> parse_verb(std::string_view word);
Result<JobMessage> parse_message(std::string_view line);
/// With its line break. A name cannot start another line.
std::string to_line(const JobMessage& message);
std::string to_lines(std::span<const JobMessage> messages);

}  // namespace runmeter
