#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

namespace runmeter {

/// A file's bytes, read only as they are touched. It may be replaced meanwhile, but not changed in place.
class MappedFile {
 public:
  static Result<MappedFile> open(const std::string& path);

  [[nodiscard]] std::string_view bytes() const { return {start_.get(), size_}; }

 private:
  std::shared_ptr<const char> start_;
  size_t size_ = 0;
};

}  // namespace runmeter
