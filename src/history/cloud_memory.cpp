#include "history/cloud_memory.h"

#include "base/format.h"
#include "base/hash.h"
#include "base/units.h"
#include "format/index_codec.h"
#include "history/recording_writer.h"

namespace runmeter {

std::string cloud_memory_path(const std::string& home, const Hardware& hardware) {
  const auto machine = format("{}\n{}\n{}\n{}", hardware.hostname, hardware.architecture, hardware.vcpus.value_or(0),
                              hardware.memory_bytes.value_or(0) / kGiB);
  return format("{}/cloud/{}", home, stable_id(machine));
}

Result<> remember_cloud(const std::string& path, const Cloud& cloud) {
  return make_directory(path.substr(0, path.rfind('/'))).and_then([&] {
    return replace_file(path, encode_cloud(cloud), true);
  });
}

Cloud recall_cloud(const std::string& path) { return decode_cloud(read_file(path, kMiB).value_or("")); }

}  // namespace runmeter
