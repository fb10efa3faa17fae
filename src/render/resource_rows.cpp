#include "render/resource_rows.h"

#include <cmath>

#include "base/escape.h"
#include "base/format.h"
#include "base/units.h"
#include "render/words.h"

namespace runmeter {
namespace {

constexpr size_t kGpusListed = 8;
constexpr size_t kOwnInBrief = 6;

using Formatter = std::string (*)(double);

std::string format_cores(double cores) { return format_number(cores) + " cores"; }
std::string format_rate(double bytes) { return format_bytes(bytes) + "/s"; }
std::string format_gpus(double gpus) { return format_number(gpus) + " GPUs"; }
std::string format_watts(double watts) { return format("{:.0f} W", watts); }
std::string format_whole(double count) { return format("{:.0f}", count); }

ResourceRow row(std::string label, const Usage& usage, Formatter formatter, std::string context = {}) {
  const auto cell = [&](std::optional<double> value) { return value ? formatter(*value) : "-"; };
  return {.label = std::move(label),
          .timeline = usage.timeline,
          .now = cell(usage.latest),
          .mean = cell(usage.mean),
          .peak = cell(usage.peak),
          .context = std::move(context)};
}

std::string against(std::optional<double> used, const std::optional<Limit>& limit, Formatter formatter) {
  if (!used || !limit) return {};
  auto text = format("{} of {}", format_percent(*used / limit->amount), formatter(limit->amount));
  return limit->source == Limit::Source::host ? text : format("{} ({})", text, name_of(limit->source));
}

ResourceRow cpu_row(const Report& report) {
  auto cpu = row("CPU", report.cpu, format_cores, against(report.cpu.mean, report.cpu_limit, format_cpus));
  if (report.cpu.mean) cpu.mean.insert(0, bound_sign(report, "cpu.seconds"));
  if (report.cpu_limit) cpu.top = report.cpu_limit->amount;
  return cpu;
}

ResourceRow memory_row(const Report& report) {
  auto memory =
      row("Memory", report.memory, format_bytes, against(report.memory.peak, report.memory_limit, format_bytes));
  if (report.memory.peak) memory.peak.insert(0, bound_sign(report, "memory.peak_bytes"));
  return memory;
}

class Rows {
 public:
  Rows(const Report& report, Detail detail) : report_(report), full_(detail == Detail::full) {}

  std::vector<ResourceRow> build() && {
    rows_ = {cpu_row(report_), memory_row(report_)};
    if (full_ && report_.cache.peak) rows_.push_back(row("Page cache", report_.cache, format_bytes));
    if (report_.swap.peak > 0) rows_.push_back(row("Swap", report_.swap, format_bytes));
    if (report_.gpu) add_gpus(*report_.gpu);
    add_traffic("Disk read", report_.disk_read, bound_sign(report_, "disk.read_bytes"), "in all");
    add_traffic("Disk write", report_.disk_write, bound_sign(report_, "disk.write_bytes"), "in all");
    add_traffic("Net in", report_.received, "", "host-wide");
    add_traffic("Net out", report_.sent, "", "host-wide");
    if (const auto& ports = report_.interconnect) {
      add_traffic("RDMA in", ports->received, bound_sign(report_, "interconnect.received_bytes"), "host-wide");
      add_traffic("RDMA out", ports->sent, bound_sign(report_, "interconnect.sent_bytes"), "host-wide");
    }
    add_own();
    if (!full_) return std::move(rows_);
    if (report_.processes.peak) rows_.push_back(row("Processes", report_.processes, format_whole));
    if (report_.threads.peak) rows_.push_back(row("Threads", report_.threads, format_whole));
    add_host();
    return std::move(rows_);
  }

 private:
  void add_traffic(std::string label, const Usage& usage, std::string_view sign, std::string_view scope) {
    if (!usage.total || (!full_ && *usage.total == 0)) return;
    rows_.push_back(
        row(std::move(label), usage, format_rate, format("{}{} {}", sign, format_bytes(*usage.total), scope)));
  }

  void add_own() {
    if (!full_ && report_.own_series.size() > kOwnInBrief) return;
    for (const auto& [name, usage] : report_.own_series) {
      const auto context = usage.total ? format("a second; {} in all", format_any(*usage.total))
                                       : format("last {}", format_any(usage.latest.value_or(NAN)));
      rows_.push_back(row(clip(printable(name), 24), usage, format_any, context));
    }
  }

  void add_scaled(ResourceRow added, std::optional<double> top) {
    added.top = top.value_or(0);
    rows_.push_back(std::move(added));
  }

  void add_gpus(const GpuUse& gpu) {
    const auto of = [](std::optional<double> used, std::optional<double> size, Formatter formatter) {
      return size && *size > 0 ? against(used, Limit{*size}, formatter) : "";
    };
    const auto count = static_cast<double>(gpu.devices.size());
    if (gpu.devices.size() > 1) {
      const auto in_use = gpu.in_use ? format("{} of {} in use", *gpu.in_use, count) : "";
      add_scaled(row("GPUs", gpu.usage, format_gpus, in_use), count);
    }
    if (full_ || gpu.devices.size() <= kGpusListed) {
      for (const auto& use : gpu.devices) {
        add_scaled(row(label_of(use.device), use.utilization, format_percent, clip(printable(use.device.name), 24)), 1);
      }
    }
    add_scaled(row("GPU memory", gpu.memory, format_bytes, of(gpu.memory.peak, gpu.memory_total_bytes, format_bytes)),
               gpu.memory_total_bytes);
    if (!gpu.power.mean) return;
    add_scaled(row("GPU power", gpu.power, format_watts, of(gpu.power.mean, gpu.power_limit_watts, format_watts)),
               gpu.power_limit_watts);
  }

  void add_share_of_host(std::string label, const Usage& usage, Formatter formatter, std::optional<int64_t> size) {
    if (usage.mean) add_scaled(row(std::move(label), usage, formatter), size);
  }

  void add_host() {
    if (!is_whole_host(report_.identity.target)) {
      add_share_of_host("Host CPU", report_.host.cpu, format_cores, report_.hardware.vcpus);
      add_share_of_host("Host memory", report_.host.memory, format_bytes, report_.hardware.memory_bytes);
      add_traffic("Host read", report_.host.disk_read, "", "in all");
      add_traffic("Host write", report_.host.disk_write, "", "in all");
    }
    for (const auto& use : report_.host.gpus) {
      if (is_whole_host(report_.identity.target)) break;
      add_share_of_host("Host " + label_of(use.device), use.whole_utilization, format_percent, 1);
    }
    add_share_of_host("Disk space", report_.space, format_bytes, report_.hardware.storage_bytes);
    if (report_.space_growth_bytes) rows_.back().context = "grew by " + format_bytes(*report_.space_growth_bytes);
  }

  const Report& report_;
  bool full_;
  std::vector<ResourceRow> rows_;
};

}  // namespace

std::vector<ResourceRow> resource_rows(const Report& report, Detail detail) { return Rows(report, detail).build(); }

}  // namespace runmeter
