#include "job_sender.h"

#include <snappy.h>

#include <algorithm>

#include <protozero/pbf_writer.hpp>

#include "base/format.h"
#include "base/hash.h"
#include "base/units.h"
#include "format/framing.h"
#include "os/clock.h"

namespace runmeter {
namespace {

SyntheticRun shape_of(size_t number) {
  static const int64_t started_us = ((system_clock().unix_us() / kSecond) - 7200) * kSecond;
  return {.id = JobSender::id_of(number),
          .name = format("job-{}", number % 200),
          .started_unix_us = started_us + (static_cast<int64_t>(number % 3600) * kSecond),
          .seed = number,
          .most_series = JobSender::kSeries};
}

}  // namespace

std::string JobSender::id_of(size_t number) { return stable_id(format("{}", number)); }

JobSender::JobSender(size_t number) : job_(shape_of(number)), samples_(samples_of(number)) {}

std::string JobSender::to_remote_write(const Block& block) const {
  const auto& identity = job_.run.identity;
  std::string request;
  protozero::pbf_writer writer(request);
  for (size_t index = 0; index < block.columns.size(); ++index) {
    protozero::pbf_writer series(writer, 1);
    auto key = job_.run.series[index].key;
    std::ranges::replace(key, '.', '_');
    for (const auto& [name, value] : {std::pair{"__name__", key}, {"id", identity.id}, {"name", identity.name}}) {
      protozero::pbf_writer label(series, 1);
      label.add_string(1, name);
      label.add_string(2, value);
    }
    for (size_t row = 0; row < block.rows(); ++row) {
      protozero::pbf_writer sample(series, 2);
      sample.add_double(1, static_cast<double>(block.columns[index].values[row]));
      sample.add_int64(2, (identity.started_unix_us + block.times_us[row]) / kMillisecond);
    }
  }
  std::string compressed;
  snappy::Compress(request.data(), request.size(), &compressed);
  return compressed;
}

bool JobSender::send(Service::Client& client, Service::Kind kind, int64_t most_samples) {
  Block block;
  const int64_t from = sent_;
  for (; sent_ < std::min(samples_, from + most_samples); ++sent_) block.append(job_.next());
  if (sent_ == samples_) job_.end();
  if (kind == Service::Kind::victoria) {
    client.call("/api/v1/write", to_remote_write(block));
  } else {
    std::string piece;
    if (from > 0) append_file_header(piece);
    encoder_.append_news(piece, job_.run);
    Encoder::append_block(piece, block);
    Encoder::append_close(piece, job_.run, false);
    client.call(format("/api/v1/recordings/{}?from={}", job_.run.identity.id, from), piece);
  }
  return sent_ < samples_;
}

}  // namespace runmeter
