#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collect/parse_host.h"
#include "os/root.h"

namespace runmeter {

/// A cgroup's folder in one hierarchy.
struct CgroupFolder {
  std::string path;
  std::string mount_point;
  bool v2 = false;

  /// Itself, then its ancestors as far as they are mounted.
  [[nodiscard]] std::vector<CgroupFolder> lineage() const;
};

/// A cgroup across the v1 hierarchies and the v2 one.
class Cgroup {
 public:
  /// `membership` is the text of /proc/PID/cgroup.
  static Cgroup of_process(const std::vector<Mount>& mounts, std::string_view membership);
  /// `name` is a folder under /sys/fs/cgroup, or a path as /proc/PID/cgroup shows it.
  static Result<Cgroup> named(const Root& root, const std::vector<Mount>& mounts, std::string name);

  /// The v1 hierarchy that has this controller, or else the v2 one.
  [[nodiscard]] std::optional<CgroupFolder> folder_for(std::string_view controller) const;
  /// With those of the cgroups below it. Empty once it is removed.
  [[nodiscard]] std::vector<pid_t> list_processes(const Root& root) const;

 private:
  struct Hierarchy {
    std::string controllers;
    CgroupFolder folder;
  };

  std::vector<Hierarchy> hierarchies_;  // The first is the one whose processes are listed.
};

}  // namespace runmeter
