#include <cstddef>

#include <gtest/gtest.h>

#include "gpu/nvml_api.h"

#if __has_include(<nvml.h>)
#include <nvml.h>
#endif

namespace runmeter::nvml {
namespace {

TEST(NvmlLayout, OurDeclarationsMatchNvidiasHeader) {
#if !defined(NVML_API_VERSION) || NVML_API_VERSION < 13
  GTEST_SKIP() << "nvml.h of version 13 or later is not installed";
#else
#define SAME_SIZE(ours, theirs) EXPECT_EQ(sizeof(ours), sizeof(theirs))
#define SAME_PLACE(ours, member, theirs, their_member) EXPECT_EQ(offsetof(ours, member), offsetof(theirs, their_member))
  SAME_SIZE(Utilization, nvmlUtilization_t);
  SAME_PLACE(Utilization, gpu, nvmlUtilization_t, gpu);
  SAME_SIZE(Memory, nvmlMemory_t);
  SAME_PLACE(Memory, total, nvmlMemory_t, total);
  SAME_PLACE(Memory, used, nvmlMemory_t, used);
  SAME_SIZE(MemoryV2, nvmlMemory_v2_t);
  SAME_PLACE(MemoryV2, total, nvmlMemory_v2_t, total);
  SAME_PLACE(MemoryV2, used, nvmlMemory_v2_t, used);
  SAME_SIZE(Temperature, nvmlTemperature_t);
  SAME_PLACE(Temperature, celsius, nvmlTemperature_t, temperature);
  SAME_SIZE(BufferedSample, nvmlSample_t);
  SAME_PLACE(BufferedSample, value, nvmlSample_t, sampleValue);
  SAME_SIZE(ProcessV1, nvmlProcessInfo_v1_t);
  SAME_PLACE(ProcessV1, memory_bytes, nvmlProcessInfo_v1_t, usedGpuMemory);
  SAME_SIZE(ProcessV2, nvmlProcessInfo_t);
  SAME_PLACE(ProcessV2, memory_bytes, nvmlProcessInfo_t, usedGpuMemory);
  SAME_SIZE(ProcessSample, nvmlProcessUtilizationSample_t);
  SAME_PLACE(ProcessSample, time_us, nvmlProcessUtilizationSample_t, timeStamp);
  SAME_PLACE(ProcessSample, sm, nvmlProcessUtilizationSample_t, smUtil);
  SAME_SIZE(FieldValue, nvmlFieldValue_t);
  SAME_PLACE(FieldValue, scope, nvmlFieldValue_t, scopeId);
  SAME_PLACE(FieldValue, type, nvmlFieldValue_t, valueType);
  SAME_PLACE(FieldValue, status, nvmlFieldValue_t, nvmlReturn);
  SAME_PLACE(FieldValue, value, nvmlFieldValue_t, value);
  SAME_SIZE(EventData, nvmlEventData_t);
  SAME_PLACE(EventData, type, nvmlEventData_t, eventType);
  SAME_PLACE(EventData, xid, nvmlEventData_t, eventData);
  SAME_PLACE(EventData, gpu_instance, nvmlEventData_t, gpuInstanceId);
  SAME_SIZE(GpmSupport, nvmlGpmSupport_t);
  SAME_PLACE(GpmSupport, supported, nvmlGpmSupport_t, isSupportedDevice);
  SAME_SIZE(GpmMetric, nvmlGpmMetric_t);
  SAME_PLACE(GpmMetric, status, nvmlGpmMetric_t, nvmlReturn);
  SAME_PLACE(GpmMetric, value, nvmlGpmMetric_t, value);
  SAME_PLACE(GpmRequest, later, nvmlGpmMetricsGet_t, sample2);
  SAME_PLACE(GpmRequest, metrics, nvmlGpmMetricsGet_t, metrics);
  EXPECT_GE(sizeof(GpmRequest), sizeof(nvmlGpmMetricsGet_t));

  EXPECT_EQ(versioned<MemoryV2>(2), nvmlMemory_v2);
  EXPECT_EQ(versioned<Temperature>(1), nvmlTemperature_v1);
  EXPECT_EQ(kUtilizationSamples, NVML_GPU_UTILIZATION_SAMPLES);
  EXPECT_EQ(kSmClock, NVML_CLOCK_SM);
  EXPECT_EQ(kMemoryClock, NVML_CLOCK_MEM);
  EXPECT_EQ(kXidEvents, nvmlEventTypeXidCriticalError);
  EXPECT_EQ(kGpuLost, NVML_ERROR_GPU_IS_LOST);
  EXPECT_EQ(kBufferTooSmall, NVML_ERROR_INSUFFICIENT_SIZE);
  EXPECT_EQ(kFieldPowerCapped, NVML_FI_DEV_PERF_POLICY_POWER);
  EXPECT_EQ(kFieldThermal, NVML_FI_DEV_PERF_POLICY_THERMAL);
  EXPECT_EQ(kFieldNvlinkSent, NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX);
  EXPECT_EQ(kFieldNvlinkReceived, NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX);
  EXPECT_EQ(kFieldPcieSent, NVML_FI_DEV_PCIE_COUNT_TX_BYTES);
  EXPECT_EQ(kFieldPcieReceived, NVML_FI_DEV_PCIE_COUNT_RX_BYTES);
#endif
}

}  // namespace
}  // namespace runmeter::nvml
