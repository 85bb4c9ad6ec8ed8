// Copies, fills and cache operations of the AscendCL interface.
#pragma once

#include "acl_base.h"

NPUSAN_BEGIN_CALLS

aclError aclrtCmoAsync(void*, size_t, aclrtCmoType, aclrtStream);
aclError aclrtCmoAsyncWithBarrier(void*, size_t, aclrtCmoType, uint32_t, aclrtStream);
aclError aclrtCmoAsyncWithDesc(void*, aclrtCmoType, aclrtStream, const void*);
aclError aclrtCmoGetDescSize(size_t*);
aclError aclrtCmoSetDesc(void*, void*, size_t);
aclError aclrtCmoWaitBarrier(aclrtBarrierTaskInfo*, aclrtStream, uint32_t);
aclError aclrtDeviceL2CacheFlush(void*);
aclError aclrtGetMemcpyDescSize(aclrtMemcpyKind, size_t*);
aclError aclrtMemFlush(void*, size_t);
aclError aclrtMemInvalidate(void*, size_t);
aclError aclrtMemcpy(void* target, size_t capacity, const void* source, size_t bytes,
                     aclrtMemcpyKind kind);
aclError aclrtMemcpy2d(void* target, size_t target_pitch, const void* source, size_t source_pitch,
                       size_t width, size_t height, aclrtMemcpyKind kind);
aclError aclrtMemcpy2dAsync(void* target, size_t target_pitch, const void* source,
                            size_t source_pitch, size_t width, size_t height, aclrtMemcpyKind kind,
                            aclrtStream stream);
aclError aclrtMemcpyAsync(void* target, size_t capacity, const void* source, size_t bytes,
                          aclrtMemcpyKind kind, aclrtStream stream);
aclError aclrtMemcpyAsyncWithCondition(void* target, size_t capacity, const void* source,
                                       size_t bytes, aclrtMemcpyKind kind, aclrtStream stream);
aclError aclrtMemcpyAsyncWithDesc(void*, aclrtMemcpyKind, aclrtStream);
aclError aclrtMemcpyAsyncWithOffset(void**, size_t, size_t, const void**, size_t, size_t,
                                    aclrtMemcpyKind, aclrtStream);
aclError aclrtMemcpyBatch(void** targets, size_t* capacities, void** sources, size_t* sizes,
                          size_t count, aclrtMemcpyBatchAttr* attributes, size_t* starts,
                          size_t attribute_count, size_t* failed);
aclError aclrtMemcpyBatchAsync(void** targets, size_t* capacities, void** sources, size_t* sizes,
                               size_t count, aclrtMemcpyBatchAttr* attributes, size_t* starts,
                               size_t attribute_count, size_t* failed, aclrtStream stream);
aclError aclrtMemcpyBatchAsyncV2(void** targets, size_t* capacities, void** sources, size_t* sizes,
                                 size_t count, aclrtMemcpyBatchAttr* attributes, size_t* starts,
                                 size_t attribute_count, aclrtStream stream);
aclError aclrtMemcpyBatchV2(void** targets, size_t* capacities, void** sources, size_t* sizes,
                            size_t count, aclrtMemcpyBatchAttr* attributes, size_t* starts,
                            size_t attribute_count);
aclError aclrtMemcpyFromSymbol(void*, size_t, const void*, size_t, size_t, aclrtMemcpyKind);
aclError aclrtMemcpyFromSymbolAsync(void*, size_t, const void*, size_t, size_t, aclrtMemcpyKind,
                                    aclrtStream);
aclError aclrtMemcpyToSymbol(const void*, const void*, size_t, size_t, aclrtMemcpyKind);
aclError aclrtMemcpyToSymbolAsync(const void*, const void*, size_t, size_t, aclrtMemcpyKind,
                                  aclrtStream);
aclError aclrtMemset(void* target, size_t capacity, int32_t value, size_t bytes);
aclError aclrtMemsetAsync(void* target, size_t capacity, int32_t value, size_t bytes,
                          aclrtStream stream);
aclError aclrtMemsetD32(void* target, size_t capacity, uint32_t value, size_t words);
aclError aclrtMemsetD32Async(void* target, size_t capacity, uint32_t value, size_t words,
                             aclrtStream stream);
aclError aclrtRandomNumAsync(const aclrtRandomNumTaskInfo*, aclrtStream, void*);
aclError aclrtReduceAsync(void*, const void*, uint64_t, aclrtReduceKind, aclDataType, aclrtStream,
                          void*);
aclError aclrtSetMemcpyDesc(void*, aclrtMemcpyKind, void*, void*, size_t, void*);

NPUSAN_END_CALLS
