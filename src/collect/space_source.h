#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collect/parse_host.h"
#include "collect/source.h"
#include "os/background_call.h"

namespace runmeter {

struct Space {
  int64_t size = 0;
  int64_t used = 0;
  int64_t free = 0;  // to an ordinary user
};

using SpaceQuery = std::function<Result<Space>(const std::string& path)>;

Result<Space> query_space(const std::string& path);

/// Disk space on the local filesystems, and on that of the working directory wherever it is.
class SpaceSource final : public Source {
 public:
  SpaceSource(const std::vector<Mount>& mounts, const std::string& workdir, SpaceQuery query);

  void sample(Readings& readings, Moment moment) override;
  /// Of the local filesystems at the latest sample.
  [[nodiscard]] std::optional<int64_t> storage_bytes() const { return storage_bytes_; }

 private:
  Result<Space> query_workdir();

  SpaceQuery query_;
  std::vector<std::string> local_points_;
  std::string workdir_point_;
  std::optional<BackgroundCall<Result<Space>>> remote_query_;
  std::optional<int64_t> storage_bytes_;
};

}  // namespace runmeter
