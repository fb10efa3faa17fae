#pragma once

#include <cstdint>
#include <random>
#include <string>

#include "model/run.h"
#include "model/samples.h"

namespace runmeter {

struct SyntheticRun {
  int64_t samples = 10;
  bool finished = true;
  bool packed = true;
  int64_t gpus = 0;  // needs a run that is finished and packed
  std::string id = "00112233445566aa";
  std::string name = "synthetic";
  int64_t started_unix_us = 1'800'000'000'000'000;
  uint64_t seed = 1;
  size_t most_series = SIZE_MAX;
};

class SyntheticJob {
 public:
  explicit SyntheticJob(const SyntheticRun& shape);

  const Sample& next();
  void end() { run.ending = {.duration_us = sample_.time_us, .exit_code = 0}; }

  Run run;

 private:
  void add_series(const Series& series);

  std::mt19937_64 random_;
  Sample sample_;
  bool started_ = false;
};

/// Records a job that keeps two cores busy, with seeded noise in every other host and job series, one sample a second.
void write_synthetic_run(const std::string& path, const SyntheticRun& shape);

}  // namespace runmeter
