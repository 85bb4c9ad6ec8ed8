// Devices, memory, streams, events and notifies of the AscendCL interface.
#pragma once

#include "acl_base.h"
#include "acl_graphs.h"
#include "acl_kernels.h"
#include "acl_sharing.h"

#define ACL_EVENT_SYNC 0x1U
#define ACL_EVENT_CAPTURE_STREAM_PROGRESS 0x2U
#define ACL_EVENT_TIME_LINE 0x8U
#define ACL_EVENT_EXTERNAL 0x20U
#define ACL_EVENT_RECORD_DEFAULT 0x0U
#define ACL_EVENT_RECORD_EXTERNAL 0x1U
#define ACL_EVENT_WAIT_DEFAULT 0x0U
#define ACL_EVENT_WAIT_EXTERNAL 0x1U
#define ACL_STREAM_FAST_LAUNCH 0x1U
#define ACL_STREAM_FAST_SYNC 0x2U
#define ACL_STREAM_PERSISTENT 0x4U
#define ACL_STREAM_HUGE 0x8U
#define ACL_STREAM_CPU_SCHEDULE 0x10U
#define ACL_STREAM_DEVICE_USE_ONLY 0x20U
#define ACL_STREAM_WAIT_VALUE_GEQ 0x0U
#define ACL_STREAM_WAIT_VALUE_EQ 0x1U
#define ACL_STREAM_WAIT_VALUE_AND 0x2U
#define ACL_STREAM_WAIT_VALUE_NOR 0x3U
#define ACL_NOTIFY_DEFAULT 0x0U
#define ACL_HOST_REG_MAPPED 0x2UL
#define ACL_HOST_REG_PINNED 0x10000000UL

typedef enum aclrtMemMallocPolicy {
  ACL_MEM_MALLOC_HUGE_FIRST,
  ACL_MEM_MALLOC_HUGE_ONLY,
  ACL_MEM_MALLOC_NORMAL_ONLY,
  ACL_MEM_MALLOC_HUGE_FIRST_P2P,
  ACL_MEM_MALLOC_HUGE_ONLY_P2P,
  ACL_MEM_MALLOC_NORMAL_ONLY_P2P,
} aclrtMemMallocPolicy;

typedef enum aclrtMemcpyKind {
  ACL_MEMCPY_HOST_TO_HOST,
  ACL_MEMCPY_HOST_TO_DEVICE,
  ACL_MEMCPY_DEVICE_TO_HOST,
  ACL_MEMCPY_DEVICE_TO_DEVICE,
  ACL_MEMCPY_DEFAULT,
  ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE,
  ACL_MEMCPY_INNER_DEVICE_TO_DEVICE,
  ACL_MEMCPY_INTER_DEVICE_TO_DEVICE,
} aclrtMemcpyKind;

typedef enum aclrtStreamStatus {
  ACL_STREAM_STATUS_COMPLETE,
  ACL_STREAM_STATUS_NOT_READY,
} aclrtStreamStatus;

typedef enum aclrtEventRecordedStatus {
  ACL_EVENT_RECORDED_STATUS_NOT_READY,
  ACL_EVENT_RECORDED_STATUS_COMPLETE,
} aclrtEventRecordedStatus;

typedef enum aclrtHostRegisterType { ACL_HOST_REGISTER_MAPPED } aclrtHostRegisterType;

typedef enum aclrtEventStatus {
  ACL_EVENT_STATUS_COMPLETE,
  ACL_EVENT_STATUS_NOT_READY,
} aclrtEventStatus;

typedef enum aclrtCallbackBlockType {
  ACL_CALLBACK_NO_BLOCK,
  ACL_CALLBACK_BLOCK,
} aclrtCallbackBlockType;

typedef void (*aclrtCallback)(void* data);
typedef void (*aclrtHostFunc)(void* data);
typedef void* aclrtMemPool;
typedef struct aclrtMallocConfig aclrtMallocConfig;

typedef struct aclrtMemcpyBatchAttr {
  aclrtMemLocation dstLoc;
  aclrtMemLocation srcLoc;
  uint8_t rsv[16];
} aclrtMemcpyBatchAttr;

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

aclError aclInit(const char* config);
aclError aclFinalize(void);
const char* aclGetRecentErrMsg(void);
const char* aclrtGetSocName(void);
aclError aclrtGetDeviceCount(uint32_t* count);
aclError aclrtSetDevice(int32_t device);
aclError aclrtGetDevice(int32_t* device);
aclError aclrtResetDevice(int32_t device);
aclError aclrtCreateContext(aclrtContext* context, int32_t device);
aclError aclrtSetCurrentContext(aclrtContext context);
aclError aclrtDestroyContext(aclrtContext context);
aclError aclrtSynchronizeDevice(void);
aclError aclrtSynchronizeDeviceWithTimeout(int32_t milliseconds);
aclError aclrtResetDeviceForce(int32_t device);
aclError aclrtGetLogicDevIdByUserDevId(int32_t device, int32_t* machine_device);
aclError aclrtGetCurrentContext(aclrtContext* context);
aclError aclrtCtxGetCurrentDefaultStream(aclrtStream* stream);
aclError aclrtCtxGetFloatOverflowAddr(void** memory);

aclError aclrtCreateStream(aclrtStream* stream);
aclError aclrtDestroyStream(aclrtStream stream);
aclError aclrtSynchronizeStream(aclrtStream stream);
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t milliseconds);
aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status);
aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t priority, uint32_t flags);
aclError aclrtDestroyStreamForce(aclrtStream stream);
aclError aclrtStreamAbort(aclrtStream stream);
aclError aclrtLaunchHostFunc(aclrtStream stream, aclrtHostFunc function, void* data);
aclError aclrtLaunchCallback(aclrtCallback function, void* data, aclrtCallbackBlockType blocking,
                             aclrtStream stream);
aclError aclrtSubscribeReport(uint64_t thread, aclrtStream stream);
aclError aclrtUnSubscribeReport(uint64_t thread, aclrtStream stream);
aclError aclrtProcessReport(int32_t milliseconds);

aclError aclrtCreateEvent(aclrtEvent* event);
aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flags);
aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flags);
aclError aclrtDestroyEvent(aclrtEvent event);
aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream);
aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream);
aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event);
aclError aclrtSynchronizeEvent(aclrtEvent event);
aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status);
aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus* status);
aclError aclrtRecordEventWithFlag(aclrtEvent event, aclrtStream stream, uint32_t flags);
aclError aclrtStreamWaitEventWithFlag(aclrtStream stream, aclrtEvent event, uint32_t timeout,
                                      uint32_t flags);
aclError aclrtStreamWaitEventWithTimeout(aclrtStream stream, aclrtEvent event, int32_t timeout);
aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t milliseconds);

aclError aclrtCreateNotify(aclrtNotify* notify, uint64_t flags);
aclError aclrtDestroyNotify(aclrtNotify notify);
aclError aclrtRecordNotify(aclrtNotify notify, aclrtStream stream);
aclError aclrtWaitAndResetNotify(aclrtNotify notify, aclrtStream stream, uint32_t timeout);
aclError aclrtValueWrite(void* memory, uint64_t value, uint32_t flags, aclrtStream stream);
aclError aclrtValueWait(void* memory, uint64_t value, uint32_t mode, aclrtStream stream);

aclError aclrtMalloc(void** memory, size_t bytes, aclrtMemMallocPolicy policy);
aclError aclrtMallocAlign32(void** memory, size_t bytes, aclrtMemMallocPolicy policy);
aclError aclrtFree(void* memory);
aclError aclrtMallocHost(void** memory, size_t bytes);
aclError aclrtFreeHost(void* memory);
aclError aclrtHostRegister(void* memory, uint64_t bytes, aclrtHostRegisterType type,
                           void** device_address);
aclError aclrtHostRegisterV2(void* memory, uint64_t bytes, uint32_t flags);
aclError aclrtHostGetDevicePointer(void* memory, void** device_address, uint32_t flags);
aclError aclrtHostUnregister(void* memory);
aclError aclrtMallocCached(void** memory, size_t bytes, aclrtMemMallocPolicy policy);
aclError aclrtMallocWithCfg(void** memory, size_t bytes, aclrtMemMallocPolicy policy,
                            aclrtMallocConfig* config);
aclError aclrtMallocForTaskScheduler(void** memory, size_t bytes, aclrtMemMallocPolicy policy,
                                     aclrtMallocConfig* config);
aclError aclrtMallocHostWithCfg(void** memory, uint64_t bytes, aclrtMallocConfig* config);
aclError aclrtFreeWithDevSync(void* memory);
aclError aclrtFreeHostWithDevSync(void* memory);
aclError aclrtMemPoolCreate(aclrtMemPool* pool, const void* properties);
aclError aclrtMemPoolDestroy(aclrtMemPool pool);
aclError aclrtMemPoolMallocAsync(void** memory, size_t bytes, aclrtMemPool pool,
                                 aclrtStream stream);
aclError aclrtMemPoolFreeAsync(void* memory, aclrtStream stream);

aclError aclrtMemcpy(void* target, size_t capacity, const void* source, size_t bytes,
                     aclrtMemcpyKind kind);
aclError aclrtMemcpyAsync(void* target, size_t capacity, const void* source, size_t bytes,
                          aclrtMemcpyKind kind, aclrtStream stream);
aclError aclrtMemset(void* target, size_t capacity, int32_t value, size_t bytes);
aclError aclrtMemsetAsync(void* target, size_t capacity, int32_t value, size_t bytes,
                          aclrtStream stream);
aclError aclrtMemsetD32(void* target, size_t capacity, uint32_t value, size_t words);
aclError aclrtMemsetD32Async(void* target, size_t capacity, uint32_t value, size_t words,
                             aclrtStream stream);
aclError aclrtMemcpyAsyncWithCondition(void* target, size_t capacity, const void* source,
                                       size_t bytes, aclrtMemcpyKind kind, aclrtStream stream);
aclError aclrtMemcpy2d(void* target, size_t target_pitch, const void* source, size_t source_pitch,
                       size_t width, size_t height, aclrtMemcpyKind kind);
aclError aclrtMemcpy2dAsync(void* target, size_t target_pitch, const void* source,
                            size_t source_pitch, size_t width, size_t height, aclrtMemcpyKind kind,
                            aclrtStream stream);
aclError aclrtMemcpyBatch(void** targets, size_t* capacities, void** sources, size_t* sizes,
                          size_t count, aclrtMemcpyBatchAttr* attributes, size_t* starts,
                          size_t attribute_count, size_t* failed);
aclError aclrtMemcpyBatchAsync(void** targets, size_t* capacities, void** sources, size_t* sizes,
                               size_t count, aclrtMemcpyBatchAttr* attributes, size_t* starts,
                               size_t attribute_count, size_t* failed, aclrtStream stream);
aclError aclrtMemcpyBatchV2(void** targets, size_t* capacities, void** sources, size_t* sizes,
                            size_t count, aclrtMemcpyBatchAttr* attributes, size_t* starts,
                            size_t attribute_count);
aclError aclrtMemcpyBatchAsyncV2(void** targets, size_t* capacities, void** sources, size_t* sizes,
                                 size_t count, aclrtMemcpyBatchAttr* attributes, size_t* starts,
                                 size_t attribute_count, aclrtStream stream);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
