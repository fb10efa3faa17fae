#include "fleet/figures.h"

#include <algorithm>
#include <cmath>

#include "format/message.h"

namespace runmeter {

std::optional<Figure> find_figure(std::string_view key) {
  const auto* found = std::ranges::find(kFigureKeys, key);
  return found == kFigureKeys.end() ? std::nullopt : std::optional(static_cast<Figure>(found - kFigureKeys.begin()));
}

void JobFigures::join(const JobFigures& other) {
  using enum Figure;
  for (const auto figure : {cpu_seconds, read_bytes, write_bytes, gpu_seconds, idle_gpu_seconds, usd}) {
    auto& sum = (*this)[figure];
    if (!std::isnan(other[figure])) sum = (std::isnan(sum) ? 0 : sum) + other[figure];
  }
  for (const auto figure : {peak_cores, peak_bytes, mean_bytes})
    (*this)[figure] = std::fmax((*this)[figure], other[figure]);
}

std::string JobFigures::encode() const {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (uint32_t index = 0; index < values.size(); ++index) {
    if (!std::isnan(values[index])) writer.add_double(index + 1, values[index]);
  }
  return bytes;
}

JobFigures JobFigures::decode(std::string_view bytes) {
  JobFigures figures;
  for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
    const size_t index = reader.tag() - 1;
    figures.values.at(index) = reader.get_double();
  }
  return figures;
}

JobFigures figures_of(const Report& report) {
  using enum Figure;
  JobFigures figures;
  const auto set = [&](Figure figure, std::optional<double> value) {
    if (value && std::isfinite(*value)) figures[figure] = *value;
  };
  if (!report.untimed) set(duration, report.duration_s);
  set(cpu_seconds, report.cpu.total);
  set(mean_cores, report.cpu.mean);
  set(peak_cores, report.cpu.peak);
  set(peak_bytes, report.memory.peak);
  set(mean_bytes, report.memory.mean);
  set(read_bytes, report.disk_read.total);
  set(write_bytes, report.disk_write.total);
  if (report.gpu) {
    const auto devices = static_cast<double>(report.gpu->devices.size());
    set(gpu_seconds, devices * report.duration_s);
    if (const auto busy = report.gpu->usage.mean) set(idle_gpu_seconds, (devices - *busy) * report.duration_s);
  }
  if (report.verdict.cost) set(usd, report.verdict.cost->usd);
  return figures;
}

}  // namespace runmeter
