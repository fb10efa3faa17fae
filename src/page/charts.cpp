#include "page/charts.h"

#include <algorithm>
#include <array>

#include "analysis/figures.h"
#include "base/format.h"
#include "render/words.h"

namespace runmeter {
namespace {

using enum Metric;
using Role = ChartLine::Role;

enum class Drawn : uint8_t { always, unless_zero, for_each_gpu };
using enum Drawn;

struct Recipe {
  std::string_view chart;
  Metric metric;
  std::string_view label;
  Role role = Role::job;
  size_t color = 0;
  Drawn drawn = always;
  std::optional<Metric> peak;
};

struct Heading {
  std::string_view id;
  std::string_view title;
  std::string_view unit;
};

constexpr auto kCharts = std::to_array<Heading>({
    {"cpu", "CPU", "cores"},
    {"memory", "Memory", "bytes"},
    {"gpu", "GPU usage", "share"},
    {"gpus-in-use", "GPUs in use", "count"},
    {"gpu-memory", "GPU memory", "bytes"},
    {"gpu-power", "GPU power", "watts"},
    {"gpu-temperature", "GPU temperature", "celsius"},
    {"gpu-throttling", "GPU throttling", "share"},
    {"disk", "Disk I/O", "bytes/s"},
    {"space", "Disk space", "bytes"},
    {"network", "Network", "bytes/s"},
    {"interconnect", "InfiniBand", "bytes/s"},
    {"pressure", "Pressure", "share"},
});

constexpr auto kRecipes = std::to_array<Recipe>({
    {"cpu", cpu_total, "job"},
    {"cpu", host_cpu_busy, "host", Role::host},
    {"cpu", cgroup_throttled, "throttled", Role::device, 3, unless_zero},
    {"memory", memory_used, "job", Role::job, 0, always, memory_peak},
    {"memory", host_memory_used, "host", Role::host},
    {"memory", memory_swap, "swap", Role::device, 3, unless_zero},
    {"gpu", gpu_utilization, "", Role::device, 0, for_each_gpu},
    {"gpus-in-use", gpu_in_use, "doing any work"},
    {"gpus-in-use", gpu_usage, "sum of their usage", Role::device, 1},
    {"gpu-memory", gpu_memory, "", Role::device, 0, for_each_gpu, gpu_memory_peak},
    {"gpu-power", device_power, "", Role::device, 0, for_each_gpu},
    {"gpu-temperature", device_temperature, "", Role::device, 0, for_each_gpu},
    {"gpu-throttling", device_throttled, "", Role::device, 0, for_each_gpu},
    {"disk", disk_read, "job read"},
    {"disk", disk_write, "job write", Role::job, 1},
    {"disk", host_disk_read, "host read", Role::host, 0, unless_zero},
    {"disk", host_disk_write, "host write", Role::host, 1, unless_zero},
    {"space", workdir_space_used, "working directory"},
    {"space", host_space_used, "host", Role::host},
    {"network", network_received, "in"},
    {"network", network_sent, "out", Role::job, 1},
    {"interconnect", rdma_received, "in"},
    {"interconnect", rdma_sent, "out", Role::job, 1},
    {"pressure", pressure_cpu, "CPU", Role::device},
    {"pressure", pressure_memory, "memory", Role::device, 1},
    {"pressure", pressure_io, "I/O", Role::device, 2},
});

class Chooser {
 public:
  Chooser(const Report& report, const std::vector<Series>& series, const Curves& curves)
      : report_(report), series_(series), curves_(curves) {}

  [[nodiscard]] Chart make(const Heading& heading) const {
    Chart chart{.id = std::string(heading.id), .title = std::string(heading.title), .unit = heading.unit};
    for (const auto& recipe : kRecipes) {
      if (recipe.chart != heading.id || (recipe.role == Role::host && is_whole_host(report_.identity.target))) continue;
      if (recipe.drawn == for_each_gpu) {
        add_gpu_lines(chart, recipe);
      } else {
        add_line(chart, recipe, {}, std::string(recipe.label), recipe.color);
      }
    }
    add_limits(chart);
    return chart;
  }

  void add_own(std::vector<Chart>& charts) const {
    for (size_t index = 0; index < std::min(series_.size(), curves_.series.size()); ++index) {
      const auto& series = series_[index];
      if (!is_own(series) || holds_own_peaks(series_, series) || !has_reading(index, always)) continue;
      const auto peaks = find_own_peaks(series_, series);
      const bool counter = series.kind == Kind::counter;
      const ChartLine line{.label = series.key,
                           .color = 2,
                           .series = index,
                           .peak_series = peaks < curves_.series.size() ? peaks : std::nullopt,
                           .help = counter ? "The job's own counter, as its rise a second."
                                           : "The job's own metric, as it last told it."};
      charts.push_back(
          {.id = "own:" + series.key, .title = series.key, .unit = counter ? "number/s" : "number", .lines = {line}});
    }
  }

 private:
  [[nodiscard]] bool has_reading(size_t index, Drawn drawn) const {
    return std::ranges::any_of(curves_.series[index], [&](const Curves::Point& point) {
      return point.covered_us > 0 && (drawn != unless_zero || point.area > 0);
    });
  }

  [[nodiscard]] std::optional<size_t> find(Metric metric, std::string_view device, Drawn drawn) const {
    for (size_t index = 0; index < std::min(series_.size(), curves_.series.size()); ++index) {
      if (series_[index].key == info(metric).key && series_[index].device == device && has_reading(index, drawn))
        return index;
    }
    return std::nullopt;
  }

  void add_line(Chart& chart, const Recipe& recipe, std::string_view device, std::string label, size_t color) const {
    const auto peak = recipe.peak ? find(*recipe.peak, device, always) : std::nullopt;
    // A job that ended before its first sample has only a peak.
    const auto level = find(recipe.metric, device, recipe.drawn);
    if (!level && !peak) return;
    ChartLine line{.label = std::move(label),
                   .role = recipe.role,
                   .color = color,
                   .series = level.value_or(peak.value_or(0)),
                   .peak_series = peak,
                   .divisor = divisor_for(info(recipe.metric).unit),
                   .help = info(recipe.metric).description};
    if (chart.unit == "share" && info(recipe.metric).kind == Kind::counter) line.ceiling = 1;
    if (chart.unit == "cores" && recipe.metric != cgroup_throttled) line.ceiling = report_.hardware.vcpus;
    chart.lines.push_back(std::move(line));
  }

  /// The job's devices, and the cards that they are slices of.
  void add_gpu_lines(Chart& chart, const Recipe& recipe) const {
    if (!report_.gpu) return;
    size_t color = 0;
    for (const auto& use : report_.host.gpus) {
      const auto& device = use.device;
      const auto holds = [&](const GpuDeviceUse& held) {
        return held.device.id == device.id || held.device.card_id == device.id;
      };
      if (std::ranges::any_of(report_.gpu->devices, holds))
        add_line(chart, recipe, device.id, label_of(device), color++);
    }
  }

  void add_limits(Chart& chart) const {
    const auto add = [&](std::string label, std::optional<double> value) {
      if (value && *value > 0 && std::ranges::count(chart.limits, *value, &ChartLimit::value) == 0)
        chart.limits.push_back({std::move(label), *value});
    };
    const auto add_limit = [&](const std::optional<Limit>& limit) {
      if (limit) add(limit->allotted() ? format("limit ({})", name_of(limit->source)) : "server", limit->amount);
    };
    if (chart.id == "cpu") add_limit(report_.cpu_limit);
    if (chart.id == "memory") add_limit(report_.memory_limit);
    if (const auto free = report_.workdir_free.first; chart.id == "space" && free && report_.workdir_used.first)
      add("full", *free + *report_.workdir_used.first);
    if (!report_.gpu) return;
    if (chart.id == "gpus-in-use") add("held", static_cast<double>(report_.gpu->devices.size()));
    for (const auto& use : report_.gpu->devices) {
      if (chart.id == "gpu-memory") add("size", use.memory_total_bytes);
      if (chart.id == "gpu-power") add("power cap", use.power_limit_watts);
    }
  }

  const Report& report_;
  const std::vector<Series>& series_;
  const Curves& curves_;
};

}  // namespace

std::vector<Chart> choose_charts(const Report& report, const std::vector<Series>& series, const Curves& curves) {
  const Chooser chooser(report, series, curves);
  std::vector<Chart> charts;
  for (const auto& heading : kCharts) {
    if (auto chart = chooser.make(heading); !chart.lines.empty()) charts.push_back(std::move(chart));
  }
  chooser.add_own(charts);
  return charts;
}

std::string_view chart_for_rule(std::string_view rule) {
  // By the start of the rule's id; the first that fits wins.
  constexpr auto kByPrefix =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"gpu-memory", "gpu-memory"},
                                                                    {"gpu-throttled", "gpu-throttling"},
                                                                    {"gpu-stalled", "gpu-power"},
                                                                    {"gpu", "gpu"},
                                                                    {"cpu", "cpu"},
                                                                    {"memory", "memory"},
                                                                    {"oom", "memory"},
                                                                    {"larger", "memory"},
                                                                    {"disk", "space"},
                                                                    {"io", "pressure"},
                                                                    {"interconnect", "interconnect"}});
  const auto* found = std::ranges::find_if(kByPrefix, [&](const auto& entry) { return rule.starts_with(entry.first); });
  return found == kByPrefix.end() ? "" : found->second;
}

}  // namespace runmeter
