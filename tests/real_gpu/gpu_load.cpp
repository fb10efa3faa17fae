// A known load on the first visible NVIDIA GPU: gpu_load SECONDS DUTY_PERCENT MIB. It prints "ready", and at the end
// the number of kernels of fixed work that it completed a second. It needs only the driver, which compiles the kernel.

#include <dlfcn.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

namespace {

constexpr const char* kKernel = R"(.version 6.0
.target sm_50
.address_size 64
.visible .entry work(.param .u64 sink) {
  .reg .pred more;
  .reg .u32 step, value;
  .reg .u64 place;
  mov.u32 step, 0;
  mov.u32 value, %tid.x;
again:
  mad.lo.u32 value, value, value, step;
  add.u32 step, step, 1;
  setp.lt.u32 more, step, 200000;
  @more bra again;
  ld.param.u64 place, [sink];
  st.global.u32 [place], value;
  ret;
})";

template <class... Arguments>
void cuda(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  auto* function = reinterpret_cast<int (*)(Arguments...)>(library != nullptr ? dlsym(library, name) : nullptr);
  const int status = function != nullptr ? function(arguments...) : -1;
  if (status == 0) return;
  std::fprintf(stderr, "%s failed with %d\n", name, status);
  std::exit(1);
}

}  // namespace

int main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  if (argc != 4) return 2;
  const std::chrono::seconds duration(std::stoi(argv[1]));
  const std::chrono::milliseconds period(100);
  const auto busy = period * std::stoi(argv[2]) / 100;

  void* context = nullptr;
  void* module = nullptr;
  void* kernel = nullptr;
  unsigned long long memory = 0;
  cuda("cuInit", 0U);
  cuda("cuDevicePrimaryCtxRetain", &context, 0);
  cuda("cuCtxSetCurrent", context);
  cuda("cuModuleLoadData", &module, kKernel);
  cuda("cuModuleGetFunction", &kernel, module, "work");
  cuda("cuMemAlloc_v2", &memory, (std::stoul(argv[3]) << 20U) + 4);
  std::puts("ready");
  std::fflush(stdout);

  void* parameter = &memory;
  long kernels = 0;
  const auto began = Clock::now();
  for (auto cycle = began; cycle < began + duration; cycle += period) {
    for (; Clock::now() < cycle + busy; ++kernels) {
      cuda("cuLaunchKernel", kernel, 128U, 1U, 1U, 256U, 1U, 1U, 0U, nullptr, &parameter, nullptr);
      cuda("cuCtxSynchronize");
    }
    std::this_thread::sleep_until(cycle + period);
  }
  std::printf("%f\n", static_cast<double>(kernels) / std::chrono::duration<double>(Clock::now() - began).count());
  return 0;
}
