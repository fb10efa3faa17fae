#include "import/nix_log.h"

#include <algorithm>
#include <ranges>

#include "base/format.h"
#include "base/scan.h"
#include "import/json_lookup.h"
#include "model/ci_job.h"

namespace runmeter {
namespace {

using enum JobMessage::Verb;

// The types of activities.
constexpr int64_t kCopyPath = 100;
constexpr int64_t kTransfer = 101;
constexpr int64_t kRealise = 102;
constexpr int64_t kBuild = 105;
constexpr int64_t kSubstitute = 108;
constexpr int64_t kQuery = 109;
constexpr int64_t kFetchTree = 112;
// The types of results.
constexpr int64_t kBuildLogLine = 101;
constexpr int64_t kStage = 104;
constexpr int64_t kProgress = 105;
constexpr int64_t kHookLogLine = 107;

constexpr int64_t kInfoLevel = 3;
constexpr size_t kLinesKept = 25;
constexpr size_t kBuildsKept = 64;
/// Past this many, only builds become phases, so that a large closure does not use up the run's limit.
constexpr int64_t kMostPhases = 1000;

/// "hello-2.12" of /nix/store/HASH-hello-2.12.drv.
std::string package_of(std::string_view path) {
  auto name = base_name(path);
  take_until(name, '-');
  if (name.ends_with(".drv")) name.remove_suffix(4);
  return std::string(name);
}

bool is_cache(std::string_view store) {
  return store.find("://") != std::string_view::npos && !store.starts_with("unix:");
}

std::string cache_name(std::string_view store) {
  auto name = without_secrets(store);
  while (name.ends_with('/')) name.pop_back();
  return name;
}

std::string without_colors(std::string_view text) {
  std::string plain;
  for (size_t start = text.find("\033["); start != std::string_view::npos; start = text.find("\033[")) {
    plain += text.substr(0, start);
    text.remove_prefix(std::min(text.find_first_not_of("0123456789;?", start + 2), text.size() - 1) + 1);
  }
  return plain += text;
}

int64_t number_in(const JsonValue& value) { return value.is_number_unsigned() ? value.get<int64_t>() : 0; }

}  // namespace

struct NixLog::Record {
  JsonValue json;

  [[nodiscard]] int64_t number(const char* key) const { return number_in(value_at(json, {key})); }
  [[nodiscard]] std::string text(const char* key) const { return text_at(json, {key}); }
  [[nodiscard]] JsonValue field(size_t index) const {
    const auto& fields = value_at(json, {"fields"});
    return fields.is_array() && index < fields.size() ? fields[index] : JsonValue();
  }
  [[nodiscard]] std::string text_field(size_t index) const { return text_at(field(index), {}); }
};

NixLog::NixLog(Options options, int64_t unix_us)
    : options_(std::move(options)), now_us_(unix_us), evaluating_(options_.evaluates) {
  if (evaluating_)
    output_.messages.push_back(
        {.name = "evaluate", .unix_us = now_us_, .id = options_.phase_id + "-e", .parent_id = options_.phase_id});
}

void NixLog::print(std::string_view line) {
  output_.text += options_.color ? std::string(line) : without_colors(line);
  output_.text += '\n';
}

void NixLog::take(std::string_view line, int64_t unix_us) {
  now_us_ = unix_us;
  const Record record{line.starts_with(kPrefix) ? parse_json(line.substr(kPrefix.size())) : JsonValue()};
  const auto action = record.text("action");
  const auto id = static_cast<uint64_t>(record.number("id"));
  if (action.empty()) {
    output_.text += format("{}\n", line);
  } else if (action == "msg") {
    take_message(record);
  } else if (action == "start") {
    // A daemon numbers its activities apart from its client.
    stop(id);
    start(record);
  } else if (action == "stop") {
    stop(id);
  } else if (const auto found = activities_.find(id); action == "result" && found != activities_.end()) {
    take_result(record, found->second);
  }
}

void NixLog::take_message(const Record& record) {
  const auto text = record.text("msg");
  print(text);
  if (record.number("level") != 0) return;
  // In this format Nix leaves the end of a failed build's log out of its error.
  for (auto& build : ended_builds_) {
    if (text.find(build.path) == std::string::npos) continue;
    for (const auto& line : std::exchange(build.last_lines, {})) print("       > " + line);
  }
}

void NixLog::end_evaluation() {
  if (std::exchange(evaluating_, false))
    output_.messages.push_back({.verb = end, .unix_us = now_us_, .id = options_.phase_id + "-e"});
}

/// Older versions of Nix do not name an activity's parent.
std::string NixLog::outer_phase(int64_t type, std::string_view path) const {
  for (const auto& [id, activity] : std::views::reverse(activities_)) {
    if (activity.type == type && activity.path == path && !activity.phase_id.empty()) return activity.phase_id;
  }
  return evaluating_ ? options_.phase_id + "-e" : options_.phase_id;
}

void NixLog::begin_phase(Activity& activity, const std::string& name, const std::string& parent_id) {
  if (phases_ >= kMostPhases && activity.type != kBuild) return;
  activity.phase_id = format("{}-{}", options_.phase_id, phases_++);
  output_.messages.push_back({.name = name, .unix_us = now_us_, .id = activity.phase_id, .parent_id = parent_id});
}

void NixLog::start(const Record& record) {
  const auto text = record.text("text");
  if (record.number("level") <= kInfoLevel - (options_.quiet ? 1 : 0) && !text.empty()) print(text + "...");
  Activity activity{.type = record.number("type"), .from_us = now_us_, .path = record.text_field(0)};
  realises_ = realises_ || activity.type == kRealise;
  if (activity.type == kRealise || activity.type == kQuery) end_evaluation();
  if (activity.type == kBuild) {
    begin_phase(activity, "build " + package_of(activity.path), options_.phase_id);
  } else if (activity.type == kSubstitute) {
    begin_phase(activity, "substitute", options_.phase_id);
  } else if (activity.type == kCopyPath) {
    start_copy(record, activity);
  } else if (activity.type == kTransfer) {
    start_transfer(record, activity);
  } else if (activity.type == kQuery) {
    activity.cache = cache_name(record.text_field(1));
    if (!activity.cache.empty()) caches_[activity.cache].asked.insert(activity.path);
    if (open_queries_++ == 0) begin_phase(queries_, "query caches", options_.phase_id);
  } else if (activity.type == kFetchTree || text.starts_with("fetching ")) {
    begin_phase(activity, "fetch sources", outer_phase(-1, ""));
  }
  activities_.insert_or_assign(static_cast<uint64_t>(record.number("id")), std::move(activity));
}

void NixLog::start_copy(const Record& record, Activity& activity) {
  activity.sends = is_cache(record.text_field(2));
  if (const auto store = record.text_field(activity.sends ? 2 : 1); is_cache(store)) {
    activity.cache = cache_name(store);
    auto& cache = caches_[activity.cache];
    (activity.sends ? cache.taken : cache.given).insert(activity.path);
  }
  begin_phase(activity, (activity.sends ? "upload " : "copy ") + package_of(activity.path),
              outer_phase(kSubstitute, activity.path));
}

void NixLog::start_transfer(const Record& record, Activity& activity) {
  const auto url = without_secrets(activity.path);
  const auto cache =
      std::ranges::find_if(caches_, [&](const auto& known) { return url.starts_with(known.first + "/"); });
  if (cache != caches_.end()) {
    activity.cache = cache->first;
    activity.sends = record.text("text").starts_with("uploading");
  } else if (!url.ends_with("/nix-cache-info")) {
    begin_phase(activity, "fetch " + url, outer_phase(-1, ""));
  }
}

void NixLog::take_result(const Record& record, Activity& activity) {
  const auto type = record.number("type");
  if (type == kProgress && (activity.type == kCopyPath || activity.type == kTransfer)) {
    activity.bytes = std::max(activity.bytes.value_or(0), number_in(record.field(0)));
  } else if (type == kHookLogLine) {
    print("post-build-hook: " + record.text_field(0));
  } else if (type == kBuildLogLine && options_.build_logs == BuildLogs::on_failure) {
    activity.last_lines.push_back(record.text_field(0));
    if (activity.last_lines.size() > kLinesKept) activity.last_lines.pop_front();
  } else if (type == kBuildLogLine) {
    print((options_.build_logs == BuildLogs::named ? package_of(activity.path) + "> " : "") + record.text_field(0));
  } else if (type == kStage && !activity.phase_id.empty()) {
    const auto id = activity.phase_id + "-s";
    if (activity.in_stage) output_.messages.push_back({.verb = end, .unix_us = now_us_, .id = id});
    activity.in_stage = ++phases_ < kMostPhases && !trim(record.text_field(0)).empty();
    if (activity.in_stage)
      output_.messages.push_back(
          {.name = record.text_field(0), .unix_us = now_us_, .id = id, .parent_id = activity.phase_id});
  }
}

void NixLog::stop(uint64_t id) {
  auto node = activities_.extract(id);
  if (!node) return;
  auto& activity = node.mapped();
  const int64_t bytes = std::min(activity.bytes.value_or(0), int64_t{1} << 48U);
  if (activity.in_stage) output_.messages.push_back({.verb = end, .unix_us = now_us_, .id = activity.phase_id + "-s"});
  if (!activity.phase_id.empty())
    output_.messages.push_back({.verb = end, .unix_us = now_us_, .id = activity.phase_id, .bytes = activity.bytes});
  for (auto& [other_id, other] : activities_) {
    if (activity.type == kCopyPath && other.type == kSubstitute && other.path == activity.path)
      other.bytes = activity.bytes;
  }
  if (!activity.cache.empty()) {
    auto& cache = caches_[activity.cache];
    if (activity.type == kQuery) cache.wait_us += std::max<int64_t>(0, now_us_ - activity.from_us);
    if (activity.type == kCopyPath) (activity.sends ? cache.sent_bytes : cache.copied_bytes) += bytes;
    if (activity.type == kTransfer && !activity.sends) cache.downloaded_bytes += bytes;
  }
  if (activity.type == kQuery && --open_queries_ == 0 && !queries_.phase_id.empty())
    output_.messages.push_back({.verb = end, .unix_us = now_us_, .id = std::exchange(queries_.phase_id, {})});
  if (activity.last_lines.empty()) return;
  ended_builds_.push_back(std::move(activity));
  if (ended_builds_.size() > kBuildsKept) ended_builds_.pop_front();
}

void NixLog::finish(int64_t unix_us) {
  now_us_ = unix_us;
  while (!activities_.empty()) stop(activities_.rbegin()->first);
  end_evaluation();
  for (const auto& [name, cache] : caches_) {
    // Nix does not give the size of every copy.
    const auto moved = [](int64_t bytes, const std::set<std::string>& paths) {
      return bytes > 0 || paths.empty() ? std::optional(bytes) : std::nullopt;
    };
    CacheUse use{
        .received_bytes = moved(cache.downloaded_bytes > 0 ? cache.downloaded_bytes : cache.copied_bytes, cache.given),
        .sent_bytes = moved(cache.sent_bytes, cache.taken)};
    if (!cache.asked.empty()) use.wait_us = cache.wait_us;
    // Nix does not say what a cache answered, so that is told by what followed. After a dry run nothing has.
    const auto count_not_in = [&asked = cache.asked](const std::set<std::string>& paths) {
      return std::ranges::count_if(asked, [&](const auto& path) { return !paths.contains(path); });
    };
    if (options_.uploads && cache.given.empty()) {
      use.hits = count_not_in(cache.taken);
      use.misses = std::ssize(cache.taken);
    } else if (realises_ || !cache.given.empty()) {
      use.hits = std::ssize(cache.given);
      use.misses = count_not_in(cache.given);
    }
    output_.messages.push_back({.verb = JobMessage::Verb::cache, .name = name, .cache = use});
  }
}

std::vector<JobMessage> NixLog::read_statistics(std::string_view json) {
  const auto statistics = parse_json(json);
  std::vector<JobMessage> messages;
  const auto add = [&](const char* name, std::initializer_list<const char*> path, double factor = 1) {
    const auto& value = value_at(statistics, path);
    if (value.is_number())
      messages.push_back({.verb = count,
                          .name = name,
                          .value = static_cast<double>(static_cast<int64_t>(value.get<double>() * factor))});
  };
  add("nix.evaluation_cpu_ms", {"cpuTime"}, 1000);
  add("nix.thunks", {"nrThunks"});
  add("nix.function_calls", {"nrFunctionCalls"});
  add("nix.allocated_bytes", {"gc", "totalBytes"});
  return messages;
}

}  // namespace runmeter
