// C++ overloads of the runtime's calls, for options and for typed pointers.
#pragma once

#include "acl_rt.h"

#ifdef __cplusplus

inline aclError aclrtCreateEvent(aclrtEvent* event, uint32_t flags) {
  return aclrtCreateEventExWithFlag(event, flags);
}
inline aclError aclrtCreateStream(aclrtStream* stream, uint32_t priority, uint32_t flags) {
  return aclrtCreateStreamWithConfig(stream, priority, flags);
}
inline aclError aclrtSetOpExecuteTimeOut(uint64_t limit, uint64_t* granted) {
  return aclrtSetOpExecuteTimeOutV2(limit, granted);
}
inline aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event, int32_t limit) {
  return aclrtStreamWaitEventWithTimeout(stream, event, limit);
}
inline aclError aclrtSynchronizeDevice(int32_t limit) {
  return aclrtSynchronizeDeviceWithTimeout(limit);
}
inline aclError aclrtSynchronizeEvent(aclrtEvent event, int32_t limit) {
  return aclrtSynchronizeEventWithTimeout(event, limit);
}
inline aclError aclrtSynchronizeStream(aclrtStream stream, int32_t limit) {
  return aclrtSynchronizeStreamWithTimeout(stream, limit);
}

template <typename T>
aclError aclrtMalloc(T** memory, size_t bytes, aclrtMemMallocPolicy policy,
                     aclrtMallocConfig* config = nullptr) {
  return aclrtMallocWithCfg((void**)memory, bytes, policy, config);
}
template <typename T>
aclError aclrtMalloc(T** memory, size_t bytes, aclrtMallocConfig* config = nullptr) {
  return aclrtMalloc(memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST, config);
}
template <typename T>
aclError aclrtMallocHost(T** memory, size_t bytes, aclrtMallocConfig* config = nullptr) {
  return aclrtMallocHostWithCfg((void**)memory, bytes, config);
}
template <typename T>
aclError aclrtMemAllocManaged(T** memory, size_t bytes, uint32_t flags = ACL_RT_MEM_ATTACH_GLOBAL) {
  return aclrtMemAllocManaged((void**)memory, bytes, flags);
}
template <typename T>
aclError aclrtHostRegister(T* memory, uint64_t bytes, aclrtHostRegisterType type, T** mapped) {
  return aclrtHostRegister((void*)memory, bytes, type, (void**)mapped);
}
template <typename T>
aclError aclrtHostRegister(T* memory, uint64_t bytes, uint32_t flags) {
  return aclrtHostRegisterV2(memory, bytes, flags);
}
template <typename T>
aclError aclrtHostGetDevicePointer(T* memory, T** mapped, uint32_t flags) {
  return aclrtHostGetDevicePointer((void*)memory, (void**)mapped, flags);
}

// The forms of a batch with one set of attributes, and those with typed pointers.
template <typename To, typename From>
aclError aclrtMemcpyBatch(To** targets, size_t* capacities, From** sources, size_t* sizes,
                          size_t count, aclrtMemcpyBatchAttr* attributes, size_t* starts,
                          size_t attribute_count, size_t* = nullptr) {
  return aclrtMemcpyBatchV2((void**)targets, capacities, (void**)sources, sizes, count, attributes,
                            starts, attribute_count);
}
template <typename To, typename From>
aclError aclrtMemcpyBatch(To** targets, size_t* capacities, From** sources, size_t* sizes,
                          size_t count, aclrtMemcpyBatchAttr attributes, size_t* = nullptr) {
  size_t start = 0;
  return aclrtMemcpyBatch(targets, capacities, sources, sizes, count, &attributes, &start, 1);
}
template <typename To, typename From>
aclError aclrtMemcpyBatchAsync(To** targets, size_t* capacities, From** sources, size_t* sizes,
                               size_t count, aclrtMemcpyBatchAttr* attributes, size_t* starts,
                               size_t attribute_count, aclrtStream stream) {
  return aclrtMemcpyBatchAsyncV2((void**)targets, capacities, (void**)sources, sizes, count,
                                 attributes, starts, attribute_count, stream);
}
template <typename To, typename From>
aclError aclrtMemcpyBatchAsync(To** targets, size_t* capacities, From** sources, size_t* sizes,
                               size_t count, aclrtMemcpyBatchAttr attributes, aclrtStream stream) {
  size_t start = 0;
  return aclrtMemcpyBatchAsync(targets, capacities, sources, sizes, count, &attributes, &start, 1,
                               stream);
}
template <typename To, typename From>
aclError aclrtMemcpyBatchAsync(To** targets, size_t* capacities, From** sources, size_t* sizes,
                               size_t count, aclrtMemcpyBatchAttr* attributes, size_t* starts,
                               size_t attribute_count, size_t* failed, aclrtStream stream) {
  return aclrtMemcpyBatchAsync((void**)targets, capacities, (void**)sources, sizes, count,
                               attributes, starts, attribute_count, failed, stream);
}
template <typename To, typename From>
aclError aclrtMemcpyBatchAsync(To** targets, size_t* capacities, From** sources, size_t* sizes,
                               size_t count, aclrtMemcpyBatchAttr attributes, size_t* failed,
                               aclrtStream stream) {
  size_t start = 0;
  return aclrtMemcpyBatchAsync(targets, capacities, sources, sizes, count, &attributes, &start, 1,
                               failed, stream);
}

#endif
