// scenes FOLDER [week]: writes recordings of jobs that this machine may lack the hardware or the time for.

#include <cmath>
#include <csignal>
#include <cstdio>

#include "base/format.h"
#include "history/intake.h"
#include "history/recording_writer.h"
#include "support/scripted_job.h"
#include "support/synthetic_run.h"

namespace runmeter {
namespace {

using enum Metric;

constexpr double kGibibyte = kGiB;
constexpr double kLoaded = 240;
constexpr double kEpoch = 1100;
constexpr double kCheckpoint = 70;

double wobble(double time, double size, double seed = 0) { return 1 + (size * std::sin((time * time) + seed)); }
bool saves(double time) { return time > kLoaded && std::fmod(time - kLoaded, kEpoch) > kEpoch - kCheckpoint; }
bool trains(double time) { return time > kLoaded && !saves(time); }

void add_phase(Run& run, const std::string& name, double from_s, double to_s, std::optional<int64_t> parent = {}) {
  const auto number = std::ssize(run.phase_marks) / 2;
  run.phase_marks.push_back(
      {.phase = number, .time_us = std::llround(from_s * kSecond), .name = name, .parent = parent});
  run.phase_marks.push_back({.phase = number, .time_us = std::llround(to_s * kSecond)});
}

void add_card(ScriptedJob& job, int index, double load) {
  const auto busy = [=](double t) { return trains(t) ? load * wobble(t, 0.04, index) : 0; };
  const auto id = format("{}", index);
  job.add_gpu(busy, [=](double t) {
    return (load > 0 ? std::min(1.0, t / kLoaded) * (12 + wobble(t, 0.3)) : 0.4) * kGibibyte;
  });
  job.set(device_memory_total, 22.5 * kGibibyte, id).set(device_power_limit, 300.0, id);
  job.set(device_power, [=](double t) { return 30 + (260 * busy(t)); }, id);
  job.set(
      device_temperature,
      [=](double t) { return 34 + (load * (44 + index) * (1 - std::exp(-t / 400))) - (saves(t) ? 9 * load : 0); }, id);
  job.set(device_throttled, [=](double t) { return index == 0 && t > 4000 && t < 4150 ? 0.6 : 0; }, id);
  job.run.gpus.back().name = "NVIDIA A10G";
}

ScriptedJob training() {
  ScriptedJob job(kLoaded + (6 * kEpoch));
  auto& run = job.run;
  run.identity.name = "train.py";
  run.identity.project = "vision";
  run.identity.started_unix_us = 1'798'000'000 * kSecond;
  run.machine = {
      .hardware = {"gpu-node-7", "Ubuntu 24.04 LTS", "6.8.0", "x86_64", "AMD EPYC 7R32", 48, 186 * kGiB, 3500 * kGiB},
      .cloud = {"aws", "us-east-1", "g5.12xlarge"}};
  const auto cores = [](double t) { return (trains(t) ? 5.2 : 1) * wobble(t, 0.12); };
  const auto memory = [](double t) {
    return ((std::min(1.0, t / kLoaded) * 14) + (t / 600) + (saves(t) ? 3 : 0)) * kGibibyte;
  };
  job.set(cpu_total, cores).set(host_cpu_busy, [=](double t) { return cores(t) + 0.3; });
  job.set(memory_used, memory).set(host_memory_used, [=](double t) { return memory(t) + (2 * kGibibyte); });
  job.set(disk_read, [](double t) { return (t < kLoaded ? 310e6 : 22e6) * wobble(t, 0.2); });
  job.set(disk_write, [](double t) { return saves(t) ? 120e6 : 0; });
  job.set(network_received, [](double t) { return t < 100 ? 90e6 : 4e3; }).set(network_sent, 2e4);
  job.set(pressure_io, [](double t) { return saves(t) ? 0.2 : 0.01; }).set(pressure_cpu, 0.0);
  const auto stored = [](double t) { return (900 + (8 * std::floor(t / kEpoch))) * kGibibyte; };
  job.set(workdir_space_used, stored).set(workdir_space_free, [=](double t) { return (3500 * kGibibyte) - stored(t); });
  for (int index = 0; index < 4; ++index) add_card(job, index, index == 0 ? 0.94 : 0);
  job.set(gpu_usage, [](double t) { return trains(t) ? 0.94 : 0; }).set(gpu_in_use, [](double t) {
    return trains(t) ? 1 : 0;
  });
  add_phase(run, "load data", 0, kLoaded);
  for (int epoch = 0; epoch < 6; ++epoch) {
    const double end_s = kLoaded + ((epoch + 1) * kEpoch);
    add_phase(run, "epoch", end_s - kEpoch, end_s);
    add_phase(run, "checkpoint", end_s - kCheckpoint, end_s, 1 + (2 * epoch));
  }
  return job;
}

/// Everything that can go wrong, under names that would be markup.
ScriptedJob disaster() {
  auto job = training();
  auto& run = job.run;
  const std::string markup = "</script><img src=x onerror=\"window.broken=1\"><!--";
  run.identity = {.id = "dead0000dead0000",
                  .name = markup,
                  .project = markup,
                  .command = {markup, markup},
                  .labels = {{markup, markup}}};
  run.machine.hardware.hostname = run.gpus[1].name = run.phase_marks[0].name = markup;
  run.programs = {{.name = markup, .cpu_us = 1000 * kSecond}};
  run.events = {{Event::Type::xid, 3000 * kSecond, 79, "0"}};
  run.ending = {.signal = SIGKILL, .out_of_memory = true};
  job.set(gpu_utilization, [](double t) { return t > 3000 && t < 4500 ? NAN : 0.9; }, "0");
  job.set(memory_used, [](double t) { return (t > 5000 && t < 5001 ? 170 : 20) * kGibibyte; });
  job.set(rdma_sent, 1e9).set(rdma_received, 2e9);
  return job;
}

void write(const std::string& path, const ScriptedJob& job) {
  auto run = job.run;
  run.ending->duration_us = std::llround(job.seconds * kSecond);
  if (const auto written = write_recording(path, encode_recording(run, job.samples())); !written)
    throw std::runtime_error(written.error().message);
}

void write_scenes(const std::string& folder) {
  write(folder + "/disaster.runmeter", disaster());
  for (int day = 0; day < 8; ++day) {
    auto job = training();
    job.run.identity.id = format("{0}a{0}c{0}e7f00000000", day);
    job.run.identity.started_unix_us += day * kDay;
    job.seconds -= day == 7 ? 0 : 300 * wobble(day, 0.9);
    write(format("{}/training-{}.runmeter", folder, day), job);
  }
}

}  // namespace

}  // namespace runmeter

int main(int argc, char** argv) try {
  using namespace runmeter;
  if (argc < 2) return 2;
  if (argc == 2) write_scenes(argv[1]);
  if (argc > 2) write_synthetic_run(format("{}/week.runmeter", argv[1]), {.samples = int64_t{7} * 86400, .gpus = 8});
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
