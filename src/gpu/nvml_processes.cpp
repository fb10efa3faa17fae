#include "gpu/nvml_processes.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace runmeter {
namespace {

constexpr int64_t kPollsPerList = 5;
constexpr uint32_t kMostProcesses = 4096;
constexpr uint32_t kLargestPid = 1U << 22U;
/// Driver 535.54 wrote records of 32 bytes through the call for 24. The buffer has room for worse, and is filled with a
/// pattern so that what the driver overwrote tells the size that it used.
constexpr size_t kRoomPerRecord = 64;
constexpr size_t kGrownRecord = 32;
constexpr uint8_t kUntouched = 0xA5;

}  // namespace

void NvmlProcesses::fill(GpuReading& reading) {
  const auto& memory = reading.get(GpuField::memory_used);
  const bool busy = reading.get(GpuField::utilization) > 0;
  if (polls_++ % kPollsPerList == 0 || !memory || memory != memory_ || busy != busy_ || (busy && listed_.empty())) {
    listed_.clear();
    known_ = append(api_->compute_processes, false);
    append(api_->graphics_processes, false);
    append(api_->mps_processes, true);
  }
  memory_ = memory;
  busy_ = busy;
  reading.lists_processes = known_;
  if (!known_) return;
  reading.processes = listed_;
  if (listed_.size() < 2) return;
  add_utilization(reading.processes, busy);
}

bool NvmlProcesses::append(const nvml::ProcessList& list, bool through_mps) {
  uint32_t count = 0;
  std::vector<uint8_t> buffer;
  nvml::Status status = nvml::kBufferTooSmall;
  for (int attempt = 0; attempt < 3 && status == nvml::kBufferTooSmall && count < kMostProcesses; ++attempt) {
    count += 16;
    buffer.assign(count * kRoomPerRecord, kUntouched);
    status = list.call(device_, &count, buffer.data());
  }
  if (status != nvml::kSuccess || count * kRoomPerRecord > buffer.size()) return false;

  const auto written_past = [&](size_t record_size) {
    return std::ranges::any_of(std::span(buffer).subspan(count * record_size),
                               [](auto byte) { return byte != kUntouched; });
  };
  if (count == 0) return true;
  if (written_past(kGrownRecord)) return false;
  const size_t record_size = written_past(list.record_size) ? kGrownRecord : list.record_size;
  for (size_t index = 0; index < count; ++index) {
    nvml::ProcessV1 record{};
    std::memcpy(&record, &buffer[index * record_size], sizeof record);
    if (record.pid > kLargestPid) return false;
    auto known = std::ranges::find(listed_, record.pid, &GpuProcess::pid);
    if (known == listed_.end()) known = listed_.insert(known, {.pid = record.pid});
    known->through_mps = known->through_mps || through_mps;
    if (record.memory_bytes < (uint64_t{1} << 44U)) known->memory_bytes = static_cast<int64_t>(record.memory_bytes);
  }
  return true;
}

void NvmlProcesses::add_utilization(std::vector<GpuProcess>& processes, bool busy) {
  auto count = static_cast<uint32_t>(std::max<size_t>(256, 4 * processes.size()));
  std::vector<nvml::ProcessSample> samples(size_t{2} * count);
  const auto status = api_->process_utilization(device_, samples.data(), &count, last_sample_us_);
  if (status == nvml::kNotFound) count = 0;
  if ((status != nvml::kSuccess && status != nvml::kNotFound) || count > samples.size()) return;
  // No sample means that all were idle or, on a busy device, that we asked before the driver had a new one.
  if (count > 0 || !busy || polls_ - sampled_at_poll_ > kPollsPerList) {
    samples_.assign(samples.begin(), samples.begin() + count);
    sampled_at_poll_ = polls_;
  }
  for (auto& process : processes) {
    int64_t sum = 0;
    int64_t seen = 0;
    for (const auto& sample : samples_) {
      last_sample_us_ = std::max(last_sample_us_, sample.time_us);
      if (std::cmp_not_equal(sample.pid, process.pid)) continue;
      sum += sample.sm;
      ++seen;
    }
    if (sum <= 100 * seen) process.utilization = seen == 0 ? 0 : sum * (kWhole / 100) / seen;
  }
}

}  // namespace runmeter
