#pragma once

#include <cstdint>
#include <string>

#include "model/run.h"

namespace runmeter {

struct SyntheticRun {
  int64_t samples = 10;
  bool finished = true;
  bool packed = true;
  int64_t gpus = 0;  // needs a run that is finished and packed
  std::string id = "00112233445566aa";
  std::string name = "synthetic";
  int64_t started_unix_us = 1'800'000'000'000'000;
};

/// Records a job that keeps two cores busy, with seeded noise in every other host and job series, one sample a second.
void write_synthetic_run(const std::string& path, const SyntheticRun& shape);

}  // namespace runmeter
