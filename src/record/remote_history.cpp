#include "record/remote_history.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "config/server_address.h"
#include "format/helper_news.h"
#include "format/index_codec.h"
#include "import/json_lookup.h"
#include "os/helper_process.h"

namespace runmeter {
namespace {

constexpr int kForbidden = 403;
constexpr int kNotFound = 404;

std::string parameter(const char* key, const std::optional<std::string>& value) {
  return value ? format("&{}={}", key, encode_percents(*value)) : "";
}

std::string list_shares(const JsonValue& recordings) {
  constexpr size_t kMostListed = 8;
  std::vector<std::string> parts;
  for (const auto& each : recordings) {
    if (parts.size() == kMostListed) return join(parts, ", ") + " and more";
    const auto& share = value_at(each, {"cpu_share"});
    parts.push_back(format("{} on {}", text_at(each, {"id"}).substr(0, 8), text_at(each, {"node"})));
    if (share.is_number()) parts.back() += format(" ({} of the CPU time)", format_percent(share.get<double>()));
  }
  return join_as_prose(parts);
}

Result<std::string> keep_in_memory(const std::string& bytes, bool running) {
  static std::vector<File> kept;
  const auto& file = kept.emplace_back(memfd_create("recording", MFD_CLOEXEC), "the server's recording");
  if (!file) return fail_with_code(errno, file.path());
  // As its recorder would.
  if (running) flock(file.descriptor(), LOCK_EX);
  return file.write(bytes).map([&] { return format("/proc/self/fd/{}", file.descriptor()); });
}

}  // namespace

std::string history_query(const Identity& identity, const std::optional<std::string>& branch,
                          std::optional<double> ended_unix_s) {
  return format("history?pull_request={:d}{}{}{}{}{}", identity.of_pull_request(), parameter("name", identity.name),
                parameter("project", identity.project), parameter("except", identity.id), parameter("branch", branch),
                ended_unix_s ? format("&before={:.6f}", *ended_unix_s) : "");
}

std::vector<PastRun> merge_histories(std::vector<PastRun> local, const std::vector<PastRun>& remote) {
  for (const auto& run : remote) {
    if (std::ranges::count(local, run.id, &PastRun::id) == 0) local.push_back(run);
  }
  if (!remote.empty()) std::ranges::stable_sort(local, {}, [](const PastRun& run) { return ended_unix_s(run); });
  return local;
}

Result<std::string> RemoteHistory::get(const std::string& address) const {
  // One command asks several times, and should wait only once.
  static std::optional<Error> silence;
  if (silence) return fail(*silence);
  auto answer = ask(address);
  if (!answer && answer.error().code == 0) silence = answer.error();
  return answer;
}

Result<std::string> RemoteHistory::ask(const std::string& address) const {
  const auto helper = HelperProcess::start({sibling_program("runmeterd"), "fetch", server_, address});
  if (!helper) return fail("a server needs runmeterd beside runmeter: " + helper.error().message);
  std::string unread;
  std::string body;
  for (bool more = true; more;) {
    more = (*helper)->read_into(unread, 1000);
    for (const auto& news : take_news(unread)) {
      if (news.kind == HelperNews::Kind::delivered) return body;
      if (news.kind != HelperNews::Kind::body)
        return fail(Error{format("{}: {}", server_, news.text), static_cast<int>(news.status)});
      body += news.text;
    }
  }
  return fail("runmeterd ended without an answer");
}

Result<std::vector<PastRun>> RemoteHistory::find_past(const std::string& query) const {
  const auto bytes = get(query);
  if (!bytes && bytes.error().code == kNotFound) return std::vector<PastRun>{};
  return bytes.map(decode_past_runs);
}

Result<std::string> RemoteHistory::fetch_recording(const std::string& id, bool running) const {
  auto bytes = get(format("jobs/{}/recording", encode_percents(id)));
  if (!bytes && bytes.error().code == kForbidden) bytes = get("history/" + encode_percents(id));
  return bytes.and_then([&](const std::string& whole) { return keep_in_memory(whole, running); });
}

Result<std::string> RemoteHistory::fetch_last_ended(const std::string& name,
                                                    const std::optional<std::string>& project) const {
  return find_past("history?" + parameter("name", name) + parameter("project", project))
      .and_then([&](const std::vector<PastRun>& runs) -> Result<std::string> {
        if (runs.empty()) return fail(Error{format("{} has no such run", server_), kNotFound});
        return get("history/" + encode_percents(runs.back().id)).and_then([](const std::string& bytes) {
          return keep_in_memory(bytes, false);
        });
      });
}

Result<std::string> RemoteHistory::find(const std::string& run, const std::optional<std::string>& project,
                                        const std::function<void(std::string_view)>& tell) const {
  const auto name = run.empty() ? std::nullopt : std::optional(run);
  auto listed =
      get("jobs?limit=1&state=running,finished,lost" + parameter("name", name) + parameter("project", project));
  if (!listed && listed.error().code == kForbidden)
    return fetch_last_ended(run, project).or_else([&](const Error&) { return fetch_recording(run); });
  if (!listed) return listed;
  const auto jobs = value_at(parse_json(*listed), {"jobs"});
  const auto id = jobs.is_array() && !jobs.empty() ? text_at(jobs[0], {"id"}) : run;
  if (id.empty()) return fail(Error{format("{} has no runs", server_), kNotFound});
  return get("jobs/" + encode_percents(id)).and_then([&](const std::string& text) {
    const auto job = parse_json(text);
    if (const auto& parts = value_at(job, {"recordings"}); parts.size() > 1)
      tell(format("job {} has {} recordings, and this is one of them: {}", text_at(job, {"id"}).substr(0, 8),
                  parts.size(), list_shares(parts)));
    return fetch_recording(id, text_at(job, {"state"}) == "running");
  });
}

}  // namespace runmeter
