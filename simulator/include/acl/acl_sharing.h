// Virtual memory, and sharing between devices and processes, of the AscendCL interface.
#pragma once

#include "acl_base.h"

NPUSAN_BEGIN_CALLS

aclError aclrtDeviceCanAccessPeer(int32_t* can_access, int32_t device, int32_t peer);
aclError aclrtDeviceDisablePeerAccess(int32_t peer);
aclError aclrtDeviceEnablePeerAccess(int32_t peer, uint32_t flags);
aclError aclrtDeviceGetBareTgid(int32_t* process);
aclError aclrtDeviceGetP2PAtomicCapabilities(uint32_t*, const aclrtAtomicOperation*, uint32_t,
                                             int32_t, int32_t);
aclError aclrtDevicePeerAccessStatus(int32_t, int32_t, int32_t*);
aclError aclrtFreePhysical(aclrtDrvMemHandle physical);
aclError aclrtIpcGetEventHandle(aclrtEvent, aclrtIpcEventHandle*);
aclError aclrtIpcMemClose(const char* key);
aclError aclrtIpcMemGetExportKey(void* memory, size_t bytes, char* key, size_t length,
                                 uint64_t flags);
aclError aclrtIpcMemImportByKey(void** memory, const char* key, uint64_t flags);
aclError aclrtIpcMemImportPidInterServer(const char*, aclrtServerPid*, size_t);
aclError aclrtIpcMemSetAttr(const char*, aclrtIpcMemAttrType, uint64_t);
aclError aclrtIpcMemSetImportPid(const char* key, int32_t* processes, size_t count);
aclError aclrtIpcOpenEventHandle(aclrtIpcEventHandle, aclrtEvent*);
aclError aclrtMallocPhysical(aclrtDrvMemHandle* physical, size_t bytes,
                             const aclrtPhysicalMemProp* properties, uint64_t flags);
aclError aclrtMapMem(void* memory, size_t bytes, size_t offset, aclrtDrvMemHandle physical,
                     uint64_t flags);
aclError aclrtMemExportToShareableHandle(aclrtDrvMemHandle physical, aclrtMemHandleType type,
                                         uint64_t flags, uint64_t* key);
aclError aclrtMemExportToShareableHandleV2(aclrtDrvMemHandle, uint64_t, aclrtMemSharedHandleType,
                                           void*);
aclError aclrtMemGetAccess(void*, aclrtMemLocation*, uint64_t*);
aclError aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp* properties,
                                          aclrtMemGranularityOptions option, size_t* granularity);
aclError aclrtMemGetAllocationPropertiesFromHandle(aclrtDrvMemHandle, aclrtPhysicalMemProp*);
aclError aclrtMemImportFromShareableHandle(uint64_t key, int32_t device,
                                           aclrtDrvMemHandle* physical);
aclError aclrtMemImportFromShareableHandleV2(void*, aclrtMemSharedHandleType, uint64_t,
                                             aclrtDrvMemHandle*);
aclError aclrtMemMapNoAccess(void*, size_t, size_t, aclrtDrvMemHandle, uint64_t);
aclError aclrtMemMapSelectedLink(void*, size_t, void*, uint32_t);
aclError aclrtMemMapSetLink(aclrtDrvMemHandle, aclrtMemLinkType);
aclError aclrtMemP2PMap(void* memory, size_t bytes, int32_t device, uint64_t flags);
aclError aclrtMemRetainAllocationHandle(void*, aclrtDrvMemHandle*);
aclError aclrtMemSetAccess(void* memory, size_t bytes, aclrtMemAccessDesc* entries, size_t count);
aclError aclrtMemSetPidToShareableHandle(uint64_t key, int32_t* processes, size_t count);
aclError aclrtMemSetPidToShareableHandleV2(void*, aclrtMemSharedHandleType, int32_t*, size_t);
aclError aclrtNotifyGetExportKey(aclrtNotify notify, char* key, size_t length, uint64_t flags);
aclError aclrtNotifyImportByKey(aclrtNotify* notify, const char* key, uint64_t flags);
aclError aclrtNotifySetImportPid(aclrtNotify notify, int32_t* processes, size_t count);
aclError aclrtNotifySetImportPidInterServer(aclrtNotify, aclrtServerPid*, size_t);
aclError aclrtReleaseMemAddress(void* memory);
aclError aclrtReserveMemAddress(void** memory, size_t bytes, size_t alignment, void* hint,
                                uint64_t flags);
aclError aclrtReserveMemAddressNoUCMemory(void**, size_t, size_t, void*, uint64_t);
aclError aclrtUnmapMem(void* memory);

NPUSAN_END_CALLS
