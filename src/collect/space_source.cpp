#include "collect/space_source.h"

#include <sys/statfs.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "base/format.h"
#include "base/units.h"

namespace runmeter {
namespace {

constexpr int64_t kRemotePatience = 5 * kMillisecond;
constexpr int64_t kLongestUnasked = 5 * kSecond;

bool is_local_disk(const Mount& mount) {
  return mount.source.starts_with("/dev/") && !mount.type.starts_with("fuse") && mount.type != "gfs2" &&
         mount.type != "ocfs2" && mount.type != "lustre";
}

bool always_answers(const Mount& mount) {
  return is_local_disk(mount) || mount.type == "overlay" || mount.type == "tmpfs" || mount.type == "zfs";
}

/// The mount that a path leads to: the deepest above it, and of equals the last.
const Mount* find_mount(const std::vector<Mount>& mounts, std::string_view path) {
  const Mount* best = nullptr;
  for (const auto& mount : mounts) {
    if (is_within(path, mount.point) && (best == nullptr || mount.point.size() >= best->point.size())) best = &mount;
  }
  return best;
}

}  // namespace

Result<Space> query_space(const std::string& path) {
  struct statfs info{};
  if (statfs(path.c_str(), &info) != 0) return fail_with_code(errno, path);
  const auto bytes = [&](fsblkcnt_t blocks) { return static_cast<int64_t>(blocks * info.f_frsize); };
  return Space{.size = bytes(info.f_blocks), .used = bytes(info.f_blocks - info.f_bfree), .free = bytes(info.f_bavail)};
}

SpaceSource::SpaceSource(const std::vector<Mount>& mounts, const std::string& workdir, SpaceQuery query)
    : query_(std::move(query)) {
  // Bind mounts share a device number. The subvolumes of btrfs may not, but they share a source.
  std::set<std::string_view> counted;
  for (const auto& mount : mounts) {
    const bool read_only = mount.options == "ro" || mount.options.starts_with("ro,");
    if (!is_local_disk(mount) || read_only || counted.contains(mount.device) || counted.contains(mount.source))
      continue;
    if (find_mount(mounts, mount.point) != &mount) continue;
    counted.insert({mount.device, mount.source});
    local_points_.push_back(mount.point);
  }
  const auto* holder = find_mount(mounts, workdir);
  workdir_point_ = holder != nullptr ? holder->point : workdir;
  if (holder == nullptr || !always_answers(*holder)) {
    remote_query_.emplace([query = query_, path = workdir] { return query(path); });
  }
}

Result<Space> SpaceSource::query_workdir() {
  if (!remote_query_) return query_(workdir_point_);
  if (auto answer = remote_query_->request(kRemotePatience)) return *answer;
  return fail(format("{} does not answer", workdir_point_));
}

void SpaceSource::sample(Readings& readings, Moment moment) {
  // While nothing is written, space hardly moves.
  const auto written = std::pair(readings.get(Metric::disk_write), readings.get(Metric::host_disk_write));
  const int64_t now_us = readings.sample().time_us;
  if (std::exchange(written_, written) != written || !workdir_ || moment != Moment::between ||
      now_us >= next_query_us_) {
    query_all();
    next_query_us_ = now_us + kLongestUnasked;
  }
  if (workdir_) {
    readings.set(Metric::workdir_space_used, workdir_->used);
    readings.set(Metric::workdir_space_free, workdir_->free);
  } else {
    readings.unavailable({Metric::workdir_space_used, Metric::workdir_space_free}, workdir_.error().message);
  }
  if (local_) readings.set(Metric::host_space_used, local_->used);
}

void SpaceSource::query_all() {
  workdir_ = query_workdir();
  std::optional<Space> sum;
  for (const auto& point : local_points_) {
    const auto space = point == workdir_point_ ? workdir_ : query_(point);
    if (!space) continue;
    if (!sum) sum.emplace();
    sum->size += space->size;
    sum->used += space->used;
  }
  local_ = sum;
}

}  // namespace runmeter
