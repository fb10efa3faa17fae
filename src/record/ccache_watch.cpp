#include "record/ccache_watch.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "collect/lineage.h"
#include "os/environment.h"
#include "os/line_reader.h"

namespace runmeter {
namespace {

constexpr const char* kLogVariable = "CCACHE_STATSLOG";
constexpr std::string_view kOurSuffix = ".runmeter-ccache";

std::optional<std::string> users_log() {
  const auto path = get_variable(kLogVariable);
  return path && !path->ends_with(kOurSuffix) ? path : std::nullopt;
}

/// Its counters are spread over the `stats` files of two levels of folders, one on each line. A folder that nothing has
/// touched since `since_unix_us` is not the one that the job used.
std::optional<int64_t> measure_folder(const std::string& folder, int64_t since_unix_us) {
  constexpr size_t kSizeLine = 12;
  constexpr std::string_view kDigits = "0123456789abcdef";
  int64_t kibibytes = 0;
  bool touched = false;
  const auto add = [&](const std::string& path) {
    const auto status = status_of(path);
    if (!status || !status->regular) return;
    touched = touched || status->modified_unix_us >= since_unix_us;
    const auto text = read_file(path, 64 * kKiB).value_or("");
    if (const auto lines = split(text, '\n'); lines.size() > kSizeLine)
      kibibytes += std::min(parse_count(trim(lines[kSizeLine])).value_or(0), int64_t{1} << 40U);
  };
  for (const char first : kDigits) {
    if (!status_of(format("{}/{}", folder, first))) continue;
    add(format("{}/{}/stats", folder, first));
    for (const char second : kDigits) add(format("{}/{}/{}/stats", folder, first, second));
  }
  return touched ? std::optional(kibibytes * kKiB) : std::nullopt;
}

}  // namespace

std::optional<std::string> CcacheWatch::setting_for(const Inbox& inbox) {
  if (users_log() || !inbox.exists()) return std::nullopt;
  return format("{}={}{}", kLogVariable, inbox.path(), kOurSuffix);
}

CcacheWatch::CcacheWatch(Root root, const Inbox& inbox, int64_t started_unix_us)
    : root_(std::move(root)), started_unix_us_(started_unix_us), log_(inbox.path() + std::string(kOurSuffix)) {
  if (const auto path = users_log()) {
    log_ = resolve_path(*path);
    offset_ = status_of(log_).value_or(FileStatus{}).size;
  }
}

void CcacheWatch::look(const ProcessTree& tree) {
  if (!environment_.empty() || tree.unchanged()) return;
  const auto seen =
      std::ranges::find(tree.members(), "ccache", [](auto& member) { return member->process->stat().name; });
  if (seen != tree.members().end()) environment_ = read_environment(root_, (*seen)->process->pid());
}

std::string CcacheWatch::variable(const char* name, const std::string& fallback) const {
  return (environment_.empty() ? get_variable(name) : find_setting(environment_, name)).value_or(fallback);
}

std::string CcacheWatch::configured(std::string_view key) const {
  const auto home = variable("HOME");
  const auto own_file = variable("CCACHE_DIR").empty()
                            ? format("{}/ccache/ccache.conf", variable("XDG_CONFIG_HOME", home + "/.config"))
                            : variable("CCACHE_DIR") + "/ccache.conf";
  for (const auto& path :
       {variable("CCACHE_CONFIGPATH", own_file), home + "/.ccache/ccache.conf", std::string("/etc/ccache.conf")}) {
    const auto settings = read_file(path, kMiB).value_or("");
    for (auto line : split(settings, '\n')) {
      if (trim(take_until(line, '=')) == key) return std::string(trim(line));
    }
  }
  return {};
}

std::optional<int64_t> CcacheWatch::measure_cache() const {
  const auto home = variable("HOME");
  const std::array folders = {variable("CCACHE_DIR"), configured("cache_dir"), home + "/.ccache",
                              variable("XDG_CACHE_HOME", home + "/.cache") + "/ccache"};
  for (const auto& folder : folders) {
    // A file's time is a tick of the kernel behind the clock.
    if (const auto bytes = folder.empty() ? std::nullopt : measure_folder(folder, started_unix_us_ - kTickUs))
      return bytes;
  }
  return std::nullopt;
}

std::optional<JobMessage> CcacheWatch::finish() const {
  auto lines = LineReader::open(log_, offset_);
  if (!lines) return std::nullopt;
  int64_t hits = 0;
  int64_t misses = 0;
  // Our log took the place of any that ccache's settings name.
  const auto displaced = users_log() ? fail("") : File::open(configured("stats_log"), O_WRONLY | O_CREAT | O_APPEND);
  lines->read([&](std::string_view line) {
    if (displaced) static_cast<void>(displaced->write(format("{}\n", line)));
    hits += among("direct_cache_hit preprocessed_cache_hit", line) ? 1 : 0;
    misses += line == "cache_miss" ? 1 : 0;
    return true;
  });
  if (hits + misses == 0) return std::nullopt;
  JobMessage message{.verb = JobMessage::Verb::cache,
                     .name = "ccache",
                     .cache = {.hits = hits, .misses = misses, .stored_bytes = measure_cache()}};
  // And that of the recording around this one.
  if (const auto outer = get_variable(kEventsVariable); outer && !users_log())
    append_to_inbox(*outer, to_line(message));
  return message;
}

}  // namespace runmeter
