#include "support/synthetic_run.h"

#include <random>
#include <stdexcept>

#include "analysis/summarizer.h"
#include "base/units.h"
#include "history/recording_writer.h"

namespace runmeter {

void write_synthetic_run(const std::string& path, const SyntheticRun& shape) {
  const auto require = [](const Result<>& result) {
    if (!result) throw std::runtime_error(result.error().message);
  };
  Run run{.identity = {.id = shape.id,
                       .name = shape.name,
                       .project = "tests",
                       .started_unix_us = shape.started_unix_us,
                       .interval_us = kSecond}};
  Sample sample;
  for (const auto& entry : catalogue()) {
    if (entry.key.find("gpu.") != std::string::npos || entry.key.starts_with("host.rdma")) continue;
    run.series.push_back(describe(entry.metric));
    sample.values.emplace_back(entry.kind == Kind::counter ? 0 : kGiB);
  }
  const auto writer = RecordingWriter::create(path).value();
  std::mt19937_64 random(1);
  Summarizer summarizer;
  Block block;
  for (; sample.number < shape.samples; ++sample.number) {
    if (block.rows() == Block::kUsualRows) {
      summarizer.add(run.series, block);
      if (shape.packed) writer->add_block(run, block);
      block.clear();
    }
    if (sample.number > 0) {
      sample.time_us = (sample.number * kSecond) + static_cast<int64_t>(random() % 200);
      for (size_t index = 0; index < run.series.size(); ++index) {
        const auto noise = static_cast<int64_t>(random() % 201);
        const int64_t step = run.series[index].kind == Kind::counter ? noise * 1000 : (noise - 100) * kKiB;
        sample.values[index] = sample.values[index].value_or(0) + step;
      }
      sample.values[0] = 2 * sample.time_us;
    }
    require(writer->add_sample(run, sample));
    block.append(sample);
  }
  if (!shape.finished) return;
  summarizer.add(run.series, block);
  run.digest = summarizer.digest();
  run.ending = {.duration_us = sample.time_us, .exit_code = 0};
  require(writer->finish(run, block));
}

}  // namespace runmeter
