#include "support/synthetic_run.h"

#include <random>
#include <stdexcept>

#include "analysis/summarizer.h"
#include "base/format.h"
#include "base/units.h"
#include "history/recording_writer.h"

namespace runmeter {
namespace {

void require(const Result<>& result) {
  if (!result) throw std::runtime_error(result.error().message);
}

int64_t first_level(const Series& series) {
  if (series.kind == Kind::counter) return 0;
  if (series.key.find("gpu.") == std::string::npos || series.unit == "bytes") return kGiB;
  return series.unit == "ppm" ? kWhole : 80'000;
}

}  // namespace

SyntheticJob::SyntheticJob(const SyntheticRun& shape)
    : run{.identity = {.id = shape.id,
                       .name = shape.name,
                       .project = "tests",
                       .started_unix_us = shape.started_unix_us,
                       .interval_us = kSecond}},
      random_(shape.seed) {
  for (int64_t index = 0; index < shape.gpus; ++index)
    run.gpus.push_back({.id = format("GPU-{}", index),
                        .name = "NVIDIA H100",
                        .vendor = "nvidia",
                        .index = index,
                        .holding = Holding::scheduler});
  for (const auto& entry : catalogue()) {
    const bool of_gpus = entry.key.find("gpu.") != std::string::npos || entry.key.starts_with("host.rdma");
    if (entry.metric < Metric::gpu_utilization || entry.metric > Metric::device_rejected) {
      if (!of_gpus || shape.gpus > 0) add_series(describe(entry.metric));
    } else if (entry.metric < Metric::device_xids) {
      for (const auto& device : run.gpus) add_series(describe(entry.metric, device.id));
    }
  }
  run.series.resize(std::min(run.series.size(), shape.most_series));
  sample_.values.resize(run.series.size());
}

const Sample& SyntheticJob::next() {
  if (!std::exchange(started_, true)) return sample_;
  sample_.time_us = (++sample_.number * kSecond) + static_cast<int64_t>(random_() % 200);
  for (size_t index = 0; index < run.series.size(); ++index) {
    const auto& series = run.series[index];
    const auto noise = static_cast<int64_t>(random_() % 201);
    auto& value = sample_.values[index];
    if (series.kind == Kind::counter) {
      value = value.value_or(0) + (noise * 1000);
    } else if (series.device.empty() && !series.key.starts_with("gpu.")) {
      value = value.value_or(0) + ((noise - 100) * kKiB);
    } else {
      value = first_level(series) / 200 * noise;
    }
  }
  sample_.values[0] = 2 * sample_.time_us;
  return sample_;
}

void SyntheticJob::add_series(const Series& series) {
  run.series.push_back(series);
  sample_.values.emplace_back(first_level(series));
}

void write_synthetic_run(const std::string& path, const SyntheticRun& shape) {
  SyntheticJob job(shape);
  const auto writer = RecordingWriter::create(path).value();
  Summarizer summarizer;
  Block block;
  for (int64_t number = 0; number < shape.samples; ++number) {
    if (block.rows() == Block::kUsualRows) {
      summarizer.add(job.run, block);
      if (shape.packed) writer->add_block(job.run, block);
      block.clear();
    }
    const auto& sample = job.next();
    // The frames of a run that will be packed are thrown away, and hundreds of series make them slow to write.
    if (shape.gpus == 0 || number == 0) require(writer->add_sample(job.run, sample));
    block.append(sample);
  }
  if (!shape.finished) return;
  summarizer.add(job.run, block);
  job.run.digest = summarizer.digest();
  job.end();
  require(writer->finish(job.run, block));
}

}  // namespace runmeter
