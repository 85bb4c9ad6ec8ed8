// The calls of the vendor's lower runtime layer that programs with their own kernels make.
#pragma once

#include <stdint.h>

typedef int32_t rtError_t;
static const rtError_t RT_ERROR_NONE = 0;

typedef void* rtStream_t;
typedef void* rtEvent_t;
typedef struct tagRtSmCtrl rtSmDesc_t;
typedef struct tagRtTaskCfgInfo rtTaskCfgInfo_t;

#define RT_MEMORY_HBM 0x2U
#define RT_DEV_BINARY_MAGIC_ELF 0x43554245U
#define RT_DEV_BINARY_MAGIC_ELF_AIVEC 0x41415246U
#define RT_DEV_BINARY_MAGIC_ELF_AICUBE 0x41494343U

typedef enum rtMemcpyKind_t {
  RT_MEMCPY_HOST_TO_HOST,
  RT_MEMCPY_HOST_TO_DEVICE,
  RT_MEMCPY_DEVICE_TO_HOST,
  RT_MEMCPY_DEVICE_TO_DEVICE,
} rtMemcpyKind_t;

typedef struct rtDevBinary_t {
  uint32_t magic;
  uint32_t version;
  const void* data;
  uint64_t length;
} rtDevBinary_t;

typedef struct rtHostInputInfo_t {
  uint32_t addrOffset;
  uint32_t dataOffset;
} rtHostInputInfo_t;

typedef struct rtArgsEx_t {
  void* args;
  rtHostInputInfo_t* hostInputInfoPtr;
  uint32_t argsSize;
  uint32_t tilingAddrOffset;
  uint32_t tilingDataOffset;
  uint16_t hostInputInfoNum;
  uint8_t hasTiling;
  uint8_t isNoNeedH2DCopy;
  uint8_t reserved[4];
} rtArgsEx_t;

typedef struct rtArgsSizeInfo_t {
  void* infoAddr;
  uint32_t atomicIndex;
} rtArgsSizeInfo_t;

typedef struct rtKernelLaunchNames_t {
  const char* soName;
  const char* kernelName;
  const char* opName;
} rtKernelLaunchNames_t;

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

// The value that kernels give to set_ffts_base_addr before they synchronize across cores.
rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* bytes);
rtError_t rtGetAiCoreCount(uint32_t* count);
rtError_t rtGetSocVersion(char* name, uint32_t capacity);
rtError_t rtGetL2CacheOffset(uint32_t device, uint64_t* offset);

rtError_t rtSetDevice(int32_t device);
rtError_t rtDeviceReset(int32_t device);
rtError_t rtStreamCreate(rtStream_t* stream, int32_t priority);
rtError_t rtStreamSynchronize(rtStream_t stream);
rtError_t rtStreamDestroy(rtStream_t stream);
rtError_t rtStreamQuery(rtStream_t stream);
rtError_t rtStreamAddToModel(rtStream_t stream, void* model);
rtError_t rtEventQuery(rtEvent_t event);
rtError_t rtGetNotifyAddress(void* notify, uint64_t* address);
rtError_t rtEnableP2P(uint32_t device, uint32_t peer, uint32_t flags);
rtError_t rtDisableP2P(uint32_t device, uint32_t peer);
rtError_t rtMalloc(void** memory, uint64_t bytes, uint32_t type, uint16_t module);
rtError_t rtFree(void* memory);
rtError_t rtMemcpy(void* target, uint64_t capacity, const void* source, uint64_t bytes,
                   rtMemcpyKind_t kind);
rtError_t rtMemset(void* target, uint64_t capacity, uint32_t value, uint64_t bytes);
rtError_t rtIpcCloseMemory(const void* memory);

rtError_t rtDevBinaryRegister(const rtDevBinary_t* image, void** binary);
rtError_t rtRegisterAllKernel(const rtDevBinary_t* image, void** binary);
rtError_t rtDevBinaryUnRegister(void* binary);
rtError_t rtFunctionRegister(void* binary, const void* stub, const char* stub_name,
                             const void* name, uint32_t mode);
rtError_t rtKernelGetAddrAndPrefCnt(void* binary, uint64_t tiling_key, const void* stub,
                                    uint32_t by_key, void** entry, uint32_t* prefetch);
rtError_t rtSetExceptionExtInfo(const rtArgsSizeInfo_t* sizes);
rtError_t rtKernelLaunch(const void* stub, uint32_t blocks, void* arguments, uint32_t bytes,
                         rtSmDesc_t* l2, rtStream_t stream);
rtError_t rtKernelLaunchWithFlag(const void* stub, uint32_t blocks, rtArgsEx_t* arguments,
                                 rtSmDesc_t* l2, rtStream_t stream, uint32_t flags);
rtError_t rtKernelLaunchWithFlagV2(const void* stub, uint32_t blocks, rtArgsEx_t* arguments,
                                   rtSmDesc_t* l2, rtStream_t stream, uint32_t flags,
                                   const rtTaskCfgInfo_t* config);
rtError_t rtKernelLaunchWithHandle(void* binary, uint64_t tiling_key, uint32_t blocks,
                                   rtArgsEx_t* arguments, rtSmDesc_t* l2, rtStream_t stream,
                                   const void* info);
rtError_t rtKernelLaunchWithHandleV2(void* binary, uint64_t tiling_key, uint32_t blocks,
                                     rtArgsEx_t* arguments, rtSmDesc_t* l2, rtStream_t stream,
                                     const rtTaskCfgInfo_t* config);
rtError_t rtCpuKernelLaunchWithFlag(const void* library, const void* name, uint32_t blocks,
                                    const rtArgsEx_t* arguments, rtSmDesc_t* l2, rtStream_t stream,
                                    uint32_t flags);
rtError_t rtAicpuKernelLaunchWithFlag(const rtKernelLaunchNames_t* names, uint32_t blocks,
                                      const rtArgsEx_t* arguments, rtSmDesc_t* l2,
                                      rtStream_t stream, uint32_t flags);
rtError_t rtLaunchKernelByFuncHandleV3(void* function, uint32_t blocks, const rtArgsEx_t* arguments,
                                       rtStream_t stream, const rtTaskCfgInfo_t* config);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
