#include "collect/process.h"

#include <cerrno>

#include "base/format.h"
#include "base/scan.h"

namespace runmeter {

std::unique_ptr<Process> Process::open(const Root& root, pid_t pid) {
  auto process = std::make_unique<Process>(root, pid);
  auto stat = parse_process_stat(process->stat_file_.read().value_or(""));
  if (!stat) return nullptr;
  process->stat_ = std::move(*stat);
  return process;
}

Process::Process(const Root& root, pid_t pid)
    : root_(&root), pid_(pid), stat_file_(locate("stat")), io_file_(locate("io")), status_file_(locate("status")) {}

std::string Process::locate(std::string_view file) const { return root_->locate(format("/proc/{}/{}", pid_, file)); }

bool Process::refresh(int64_t cpu_us, bool force_memory) {
  const auto text = stat_file_.read();
  if (!text) return text.error().code != ESRCH && text.error().code != ENOENT;
  auto stat = parse_process_stat(*text);
  if (!stat || stat->state == 'X' || stat->start_tick != stat_.start_tick) return false;
  const bool memory_moved = stat->faults() != stat_.faults() || stat->resident_pages != stat_.resident_pages;
  stat_ = std::move(*stat);
  advance_cpu(cpu_us);
  cpu_at_refresh_us_ = cpu_us_;
  read_io();
  if (memory_moved || force_memory) read_footprint();
  return true;
}

void Process::read_io() {
  const auto text = io_file_.read();
  io_error_.reset();
  if (text) {
    read_bytes_ = find_count(*text, "read_bytes").value_or(read_bytes_);
    write_bytes_ = find_count(*text, "write_bytes").value_or(write_bytes_);
  } else if (text.error().code != ESRCH && !stat_.exited()) {
    io_error_ = text.error();
  }
}

void Process::read_footprint() {
  footprint_ = {};
  if (stat_.exited() || stat_.kernel_thread) return;
  if (stat_.state != 'Z') {
    footprint_ = parse_footprint(status_file_.read().value_or("")).value_or(Footprint{});
    return;
  }
  for (const auto& thread : root_->list(format("/proc/{}/task", pid_))) {
    memory_folder_ = format("task/{}/", thread);
    if (const auto footprint = parse_footprint(read_file(locate(memory_folder_ + "status")).value_or(""))) {
      footprint_ = *footprint;
      return;
    }
  }
}

std::optional<Rollup> Process::read_rollup() const {
  // Opened anew each time: this file belongs to one address space, which exec replaces.
  return parse_rollup(PolledFile(locate(memory_folder_ + "smaps_rollup")).read().value_or(""), footprint_);
}

std::optional<Footprint> Process::peek_footprint() {
  const auto stat = parse_process_stat(stat_file_.read().value_or(""));
  if (!stat || stat->stack_address != stat_.stack_address || stat->exited()) return std::nullopt;
  if (stat->resident_pages == stat_.resident_pages || !memory_folder_.empty()) return footprint_;
  return parse_footprint(status_file_.read().value_or(""));
}

Totals Process::children_totals() const {
  return {.cpu_us = stat_.children_user_us + stat_.children_system_us,
          .system_us = stat_.children_system_us,
          .minor_faults = stat_.children_minor_faults,
          .major_faults = stat_.children_major_faults,
          .read_bytes = read_bytes_,  // The kernel does not keep the children's apart.
          .write_bytes = write_bytes_};
}

Totals Process::totals() const {
  return children_totals() + Totals{.cpu_us = cpu_us_,
                                    .system_us = stat_.system_us,
                                    .minor_faults = stat_.minor_faults,
                                    .major_faults = stat_.major_faults};
}

}  // namespace runmeter
