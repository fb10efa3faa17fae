#include "collect/hardware.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include "base/scan.h"
#include "base/units.h"
#include "collect/parse_host.h"

namespace runmeter {
namespace {

std::string read_os_name(const Root& root) {
  const auto release = root.read_word("/etc/os-release");
  auto name = find_value(release, "PRETTY_NAME").value_or("Linux");
  if (name.size() >= 2 && (name.front() == '"' || name.front() == '\'')) name = name.substr(1, name.size() - 2);
  return std::string(name);
}

std::string read_cpu_model(const Root& root) {
  // The kernel writes only as many CPUs' entries as are asked for, which matters where there are hundreds.
  std::string start;
  const auto file = File::open(root.locate("/proc/cpuinfo"), O_RDONLY);
  if (!file || !file->read_next(start, kKiB / 2)) return {};
  if (const auto model = find_value(start, "model name")) return std::string(*model);
  const auto arm_part = find_value(start, "CPU part");
  return arm_part ? "Arm part " + std::string(*arm_part) : "";
}

}  // namespace

Hardware read_hardware(const Root& root) {
  utsname names{};
  uname(&names);
  return {.hostname = static_cast<const char*>(names.nodename),
          .os = read_os_name(root),
          .kernel = static_cast<const char*>(names.release),
          .architecture = static_cast<const char*>(names.machine),
          .cpu_model = read_cpu_model(root),
          .vcpus = count_cpu_list(root.read_word("/sys/devices/system/cpu/online")),
          .memory_bytes = find_count(root.read_word("/proc/meminfo"), "MemTotal")};
}

}  // namespace runmeter
