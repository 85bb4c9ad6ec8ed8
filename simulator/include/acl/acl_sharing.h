// Virtual memory, and sharing between devices and processes, of the AscendCL interface.
#pragma once

#include "acl_base.h"

#define ACL_RT_IPC_MEM_EXPORT_FLAG_DEFAULT 0x0UL
#define ACL_RT_IPC_MEM_EXPORT_FLAG_DISABLE_PID_VALIDATION 0x1UL
#define ACL_RT_IPC_MEM_IMPORT_FLAG_DEFAULT 0x0UL
#define ACL_RT_IPC_MEM_IMPORT_FLAG_ENABLE_PEER_ACCESS 0x1UL
#define ACL_RT_NOTIFY_EXPORT_FLAG_DEFAULT 0x0UL
#define ACL_RT_NOTIFY_EXPORT_FLAG_DISABLE_PID_VALIDATION 0x2UL
#define ACL_RT_NOTIFY_IMPORT_FLAG_DEFAULT 0x0UL
#define ACL_RT_NOTIFY_IMPORT_FLAG_ENABLE_PEER_ACCESS 0x2UL
#define ACL_RT_VMM_EXPORT_FLAG_DEFAULT 0x0UL
#define ACL_RT_VMM_EXPORT_FLAG_DISABLE_PID_VALIDATION 0x1UL

typedef void* aclrtDrvMemHandle;

typedef enum aclrtMemLocationType {
  ACL_MEM_LOCATION_TYPE_HOST,
  ACL_MEM_LOCATION_TYPE_DEVICE,
} aclrtMemLocationType;

typedef struct aclrtMemLocation {
  uint32_t id;
  aclrtMemLocationType type;
} aclrtMemLocation;

typedef enum aclrtMemHandleType { ACL_MEM_HANDLE_TYPE_NONE } aclrtMemHandleType;
typedef enum aclrtMemAllocationType { ACL_MEM_ALLOCATION_TYPE_PINNED } aclrtMemAllocationType;

typedef enum aclrtMemAttr {
  ACL_DDR_MEM,
  ACL_HBM_MEM,
  ACL_DDR_MEM_HUGE,
  ACL_DDR_MEM_NORMAL,
  ACL_HBM_MEM_HUGE,
  ACL_HBM_MEM_NORMAL,
} aclrtMemAttr;

typedef struct aclrtPhysicalMemProp {
  aclrtMemHandleType handleType;
  aclrtMemAllocationType allocationType;
  aclrtMemAttr memAttr;
  aclrtMemLocation location;
  uint64_t reserve;
} aclrtPhysicalMemProp;

typedef enum aclrtMemGranularityOptions {
  ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM,
  ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED,
} aclrtMemGranularityOptions;

typedef enum aclrtMemAccessFlags {
  ACL_RT_MEM_ACCESS_FLAGS_NONE = 0,
  ACL_RT_MEM_ACCESS_FLAGS_READ = 1,
  ACL_RT_MEM_ACCESS_FLAGS_READWRITE = 3,
} aclrtMemAccessFlags;

typedef struct aclrtMemAccessDesc {
  aclrtMemAccessFlags flags;
  aclrtMemLocation location;
  uint8_t rsv[12];
} aclrtMemAccessDesc;

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

aclError aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp* properties,
                                          aclrtMemGranularityOptions option, size_t* granularity);
aclError aclrtReserveMemAddress(void** memory, size_t bytes, size_t alignment, void* hint,
                                uint64_t flags);
aclError aclrtReleaseMemAddress(void* memory);
aclError aclrtMallocPhysical(aclrtDrvMemHandle* physical, size_t bytes,
                             const aclrtPhysicalMemProp* properties, uint64_t flags);
aclError aclrtFreePhysical(aclrtDrvMemHandle physical);
aclError aclrtMapMem(void* memory, size_t bytes, size_t offset, aclrtDrvMemHandle physical,
                     uint64_t flags);
aclError aclrtUnmapMem(void* memory);
aclError aclrtMemSetAccess(void* memory, size_t bytes, aclrtMemAccessDesc* entries, size_t count);
aclError aclrtMemExportToShareableHandle(aclrtDrvMemHandle physical, aclrtMemHandleType type,
                                         uint64_t flags, uint64_t* key);
aclError aclrtMemSetPidToShareableHandle(uint64_t key, int32_t* processes, size_t count);
aclError aclrtMemImportFromShareableHandle(uint64_t key, int32_t device,
                                           aclrtDrvMemHandle* physical);

aclError aclrtDeviceGetBareTgid(int32_t* process);
aclError aclrtIpcMemGetExportKey(void* memory, size_t bytes, char* key, size_t length,
                                 uint64_t flags);
aclError aclrtIpcMemSetImportPid(const char* key, int32_t* processes, size_t count);
aclError aclrtIpcMemImportByKey(void** memory, const char* key, uint64_t flags);
aclError aclrtIpcMemClose(const char* key);
aclError aclrtNotifyGetExportKey(aclrtNotify notify, char* key, size_t length, uint64_t flags);
aclError aclrtNotifySetImportPid(aclrtNotify notify, int32_t* processes, size_t count);
aclError aclrtNotifyImportByKey(aclrtNotify* notify, const char* key, uint64_t flags);

aclError aclrtDeviceCanAccessPeer(int32_t* can_access, int32_t device, int32_t peer);
aclError aclrtDeviceEnablePeerAccess(int32_t peer, uint32_t flags);
aclError aclrtDeviceDisablePeerAccess(int32_t peer);
aclError aclrtMemP2PMap(void* memory, size_t bytes, int32_t device, uint64_t flags);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
