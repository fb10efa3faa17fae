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
  [[nodiscard]] std::optional<int64_t> storage_bytes() const {
    return local_ ? std::optional(local_->size) : std::nullopt;
  }

 private:
  void query_all();
  Result<Space> query_workdir();

  SpaceQuery query_;
  std::vector<std::string> local_points_;
  std::string workdir_point_;
  std::optional<BackgroundCall<Result<Space>>> remote_query_;
  Result<Space> workdir_ = fail("not asked yet");
  std::optional<Space> local_;
  std::pair<std::optional<int64_t>, std::optional<int64_t>> written_;
  int64_t next_query_us_ = 0;
};

}  // namespace runmeter
