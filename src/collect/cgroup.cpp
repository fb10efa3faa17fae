#include "collect/cgroup.h"

#include <algorithm>

#include "base/format.h"
#include "base/scan.h"

namespace runmeter {
namespace {

bool lists(std::string_view comma_separated, std::string_view word) {
  while (!comma_separated.empty()) {
    if (take_until(comma_separated, ',') == word) return true;
  }
  return false;
}

bool is_cgroup(const Mount& mount) { return mount.type == "cgroup" || mount.type == "cgroup2"; }

/// A container often has only its own part of a hierarchy mounted.
std::optional<CgroupFolder> locate(const Mount& mount, std::string_view path) {
  if (!is_within(path, mount.root)) return std::nullopt;
  if (mount.root != "/") path.remove_prefix(mount.root.size());
  if (path == "/") path = {};
  return CgroupFolder{
      .path = mount.point + std::string(path), .mount_point = mount.point, .v2 = mount.type == "cgroup2"};
}

}  // namespace

std::vector<CgroupFolder> CgroupFolder::lineage() const {
  std::vector<CgroupFolder> folders = {*this};
  while (folders.back().path.size() > mount_point.size()) {
    auto parent = folders.back();
    parent.path.resize(parent.path.rfind('/'));
    folders.push_back(std::move(parent));
  }
  return folders;
}

Cgroup Cgroup::of_process(const std::vector<Mount>& mounts, std::string_view membership) {
  Cgroup cgroup;
  for (auto line : split(membership, '\n')) {
    take_until(line, ':');
    const auto controllers = take_until(line, ':');
    const auto first_controller = controllers.substr(0, controllers.find(','));
    for (const auto& mount : mounts) {
      const bool matches = controllers.empty() ? mount.type == "cgroup2"
                                               : mount.type == "cgroup" && lists(mount.options, first_controller);
      const auto folder = matches && !line.starts_with("/..") ? locate(mount, line) : std::nullopt;
      if (!folder) continue;
      cgroup.hierarchies_.push_back({.controllers = std::string(controllers), .folder = *folder});
      break;
    }
  }
  return cgroup;
}

Result<Cgroup> Cgroup::named(const Root& root, const std::vector<Mount>& mounts, std::string name) {
  while (name.size() > 1 && name.ends_with('/')) name.pop_back();
  auto path = name.starts_with('/') ? name : "/" + name;
  const Mount* named_mount = nullptr;
  for (const auto& mount : mounts) {
    if (!is_cgroup(mount) || !is_within(name, mount.point)) continue;
    named_mount = &mount;
    path = (mount.root == "/" ? "" : mount.root) + name.substr(mount.point.size());
  }
  Cgroup cgroup;
  for (const auto& mount : mounts) {
    const auto folder = is_cgroup(mount) ? locate(mount, path) : std::nullopt;
    if (!folder || !root.has(folder->path + "/cgroup.procs")) continue;
    const auto place = &mount == named_mount ? cgroup.hierarchies_.begin() : cgroup.hierarchies_.end();
    cgroup.hierarchies_.insert(place, {.controllers = folder->v2 ? "" : mount.options, .folder = *folder});
  }
  if (cgroup.hierarchies_.empty()) return fail(format("no cgroup '{}' is mounted here", name));
  return cgroup;
}

std::optional<CgroupFolder> Cgroup::folder_for(std::string_view controller) const {
  auto found =
      std::ranges::find_if(hierarchies_, [&](const auto& entry) { return lists(entry.controllers, controller); });
  if (found == hierarchies_.end())
    found = std::ranges::find_if(hierarchies_, [](const auto& e) { return e.folder.v2; });
  return found == hierarchies_.end() ? std::nullopt : std::optional(found->folder);
}

std::vector<pid_t> Cgroup::list_processes(const Root& root) const {
  std::vector<pid_t> pids;
  std::vector<std::string> folders;
  if (!hierarchies_.empty()) folders.push_back(hierarchies_.front().folder.path);
  while (!folders.empty()) {
    const auto folder = std::move(folders.back());
    folders.pop_back();
    const auto listing = root.read(folder + "/cgroup.procs").value_or("");
    for (const auto line : split(listing, '\n')) {
      if (const auto pid = parse_count(line).value_or(0); pid > 0) pids.push_back(static_cast<pid_t>(pid));
    }
    for (const auto& entry : root.list(folder, Listing::folders)) folders.push_back(format("{}/{}", folder, entry));
  }
  return pids;
}

}  // namespace runmeter
