// Allocations, pools and registered memory of the AscendCL interface.
#pragma once

#include "acl_base.h"

NPUSAN_BEGIN_CALLS

aclError aclrtAllocBuf(aclrtMbuf*, size_t);
aclrtAllocatorDesc aclrtAllocatorCreateDesc(void);
aclError aclrtAllocatorDestroyDesc(aclrtAllocatorDesc);
aclError aclrtAllocatorGetByStream(aclrtStream, aclrtAllocatorDesc*, aclrtAllocator*,
                                   aclrtAllocatorAllocFunc*, aclrtAllocatorFreeFunc*,
                                   aclrtAllocatorAllocAdviseFunc*,
                                   aclrtAllocatorGetAddrFromBlockFunc*);
aclError aclrtAllocatorRegister(aclrtStream, aclrtAllocatorDesc);
aclError aclrtAllocatorSetAllocAdviseFuncToDesc(aclrtAllocatorDesc, aclrtAllocatorAllocAdviseFunc);
aclError aclrtAllocatorSetAllocFuncToDesc(aclrtAllocatorDesc, aclrtAllocatorAllocFunc);
aclError aclrtAllocatorSetFreeFuncToDesc(aclrtAllocatorDesc, aclrtAllocatorFreeFunc);
aclError aclrtAllocatorSetGetAddrFromBlockFuncToDesc(aclrtAllocatorDesc,
                                                     aclrtAllocatorGetAddrFromBlockFunc);
aclError aclrtAllocatorSetObjToDesc(aclrtAllocatorDesc, aclrtAllocator);
aclError aclrtAllocatorUnregister(aclrtStream);
aclError aclrtAppendBufChain(aclrtMbuf, aclrtMbuf);
aclError aclrtCheckMemType(void**, uint32_t, uint32_t, uint32_t*, uint32_t);
aclError aclrtCopyBufRef(aclrtMbuf, aclrtMbuf*);
aclError aclrtFree(void* memory);
aclError aclrtFreeBuf(aclrtMbuf);
aclError aclrtFreeHost(void* memory);
aclError aclrtFreeHostWithDevSync(void* memory);
aclError aclrtFreeWithDevSync(void* memory);
aclError aclrtGetBufChainNum(aclrtMbuf, uint32_t*);
aclError aclrtGetBufData(aclrtMbuf, void**, size_t*);
aclError aclrtGetBufDataLen(aclrtMbuf, size_t*);
aclError aclrtGetBufFromChain(aclrtMbuf, uint32_t, aclrtMbuf*);
aclError aclrtGetBufUserData(aclrtMbuf, void*, size_t, size_t);
aclError aclrtGetMemInfo(aclrtMemAttr, size_t*, size_t*);
aclError aclrtGetMemUsageInfo(int32_t, aclrtMemUsageInfo*, size_t, size_t*);
aclError aclrtHostGetDevicePointer(void* memory, void** device_address, uint32_t flags);
aclError aclrtHostMemMapCapabilities(uint32_t, aclrtHacType, aclrtHostMemMapCapability*);
aclError aclrtHostRegister(void* memory, uint64_t bytes, aclrtHostRegisterType type,
                           void** device_address);
aclError aclrtHostRegisterV2(void* memory, uint64_t bytes, uint32_t flags);
aclError aclrtHostUnregister(void* memory);
aclError aclrtMalloc(void** memory, size_t bytes, aclrtMemMallocPolicy policy);
aclError aclrtMallocAlign32(void** memory, size_t bytes, aclrtMemMallocPolicy policy);
aclError aclrtMallocCached(void** memory, size_t bytes, aclrtMemMallocPolicy policy);
aclError aclrtMallocForTaskScheduler(void** memory, size_t bytes, aclrtMemMallocPolicy policy,
                                     aclrtMallocConfig* config);
aclError aclrtMallocHost(void** memory, size_t bytes);
aclError aclrtMallocHostWithCfg(void** memory, uint64_t bytes, aclrtMallocConfig* config);
aclError aclrtMallocWithCfg(void** memory, size_t bytes, aclrtMemMallocPolicy policy,
                            aclrtMallocConfig* config);
aclError aclrtMemAllocManaged(void**, uint64_t, uint32_t);
aclError aclrtMemGetAddressRange(void*, void**, size_t*);
aclError aclrtMemManagedAdvise(const void*, uint64_t, aclrtMemManagedAdviseType,
                               aclrtMemManagedLocation);
aclError aclrtMemManagedGetAttr(aclrtMemManagedRangeAttribute, const void*, size_t, void*, size_t);
aclError aclrtMemManagedGetAttrs(aclrtMemManagedRangeAttribute*, size_t, const void*, size_t,
                                 void**, size_t*);
aclError aclrtMemManagedPrefetchAsync(const void*, size_t, aclrtMemManagedLocation, uint32_t,
                                      aclrtStream);
aclError aclrtMemManagedPrefetchBatchAsync(const void**, size_t*, size_t, aclrtMemManagedLocation*,
                                           size_t*, size_t, uint64_t, aclrtStream);
aclError aclrtMemPoolCreate(aclrtMemPool* pool, const aclrtMemPoolProps* properties);
aclError aclrtMemPoolDestroy(aclrtMemPool pool);
aclError aclrtMemPoolFreeAsync(void* memory, aclrtStream stream);
aclError aclrtMemPoolGetAttr(aclrtMemPool, aclrtMemPoolAttr, void*);
aclError aclrtMemPoolMallocAsync(void** memory, size_t bytes, aclrtMemPool pool,
                                 aclrtStream stream);
aclError aclrtMemPoolSetAttr(aclrtMemPool, aclrtMemPoolAttr, void*);
aclError aclrtMemPoolTrimTo(aclrtMemPool, size_t);
aclError aclrtPointerGetAttributes(const void*, aclrtPtrAttributes*);
aclError aclrtSetBufDataLen(aclrtMbuf, size_t);
aclError aclrtSetBufUserData(aclrtMbuf, const void*, size_t, size_t);

NPUSAN_END_CALLS
