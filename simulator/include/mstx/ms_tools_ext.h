// A client of mstx, by which a program describes its pools and phases to a tool. Declared from the
// documented ABI. Without a tool, every call does nothing.
#pragma once

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "../acl/acl_base.h"

#define MSTX_INVALID_ID 0
#define MSTX_TOOL_INVALID_ID 0x0
#define MSTX_TOOL_MSSANITIZER_ID 0x1002
#define MSTX_MEM_PERMISSIONS_REGION_FLAGS_NONE 0x0
#define MSTX_MEM_PERMISSIONS_REGION_FLAGS_READ 0x1
#define MSTX_MEM_PERMISSIONS_REGION_FLAGS_WRITE 0x2
#define MSTX_MEM_PERMISSIONS_REGION_FLAGS_SHARED 0x4

using mstxRangeId = uint64_t;
using mstxDomainHandle_t = struct mstxDomainRegistration_st*;
using mstxMemHeapHandle_t = struct mstxMemHeap_st*;
using mstxMemRegionHandle_t = struct mstxMemRegion_st*;

enum mstxMemHeapUsageType { MSTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR };
enum mstxMemType { MSTX_MEM_TYPE_VIRTUAL_ADDRESS };
enum mstxMemRegionRefType { MSTX_MEM_REGION_REF_TYPE_POINTER, MSTX_MEM_REGION_REF_TYPE_HANDLE };

struct mstxMemVirtualRangeDesc_t {
  uint32_t deviceId;
  const void* ptr;
  uint64_t size;
};

struct mstxMemHeapDesc_t {
  mstxMemHeapUsageType usage;
  mstxMemType type;
  const void* typeSpecificDesc;
};

struct mstxMemRegionsRegisterBatch_t {
  mstxMemHeapHandle_t heap;
  mstxMemType regionType;
  size_t regionCount;
  const void* regionDescArray;
  mstxMemRegionHandle_t* regionHandleArrayOut;
};

struct mstxMemRegionRef_t {
  mstxMemRegionRefType refType;
  union {
    const void* pointer;
    mstxMemRegionHandle_t handle;
  };
};

struct mstxMemRegionsUnregisterBatch_t {
  size_t refCount;
  const mstxMemRegionRef_t* refArray;
};

struct mstxMemPermissionsAssignRegionsDesc_t {
  uint32_t flags;
  mstxMemRegionRef_t region;
};

struct mstxMemPermissionsAssignBatch_t {
  size_t regionCount;
  const mstxMemPermissionsAssignRegionsDesc_t* regionDescArray;
};

constexpr mstxDomainHandle_t globalDomain = nullptr;

#pragma GCC system_header

namespace npusan::mstx_client {

using Function = void (*)();
enum Module { kCore = 1, kDomain, kMemory, kModules };
constexpr unsigned kEntries = 6;
inline Function functions[kModules][kEntries];

// The tool fills in the functions through these pointers.
inline int GetTable(int module, Function*** table, unsigned* size) {
  static Function* slots[kModules][kEntries];
  if (module < kCore || module >= kModules) return 1;
  for (unsigned id = 1; id < kEntries; ++id) slots[module][id] = &functions[module][id];
  *table = slots[module];
  *size = kEntries;
  return 0;
}

inline bool HasTool() {
  static const bool has_tool = [] {
    const char* path = getenv("MSTX_INJECTION_PATH");
    void* inject =
        dlsym(path == nullptr ? RTLD_DEFAULT : dlopen(path, RTLD_LAZY), "InitInjectionMstx");
    return inject != nullptr &&
           reinterpret_cast<int (*)(decltype(&GetTable))>(inject)(GetTable) == 0;
  }();
  return has_tool;
}

// Called with the arguments. Inlined, so that the tool sees the program as its caller.
template <typename Result>
struct Entry {
  Module module;
  unsigned id;

  template <typename... Arguments>
  [[gnu::always_inline, gnu::artificial]] Result operator()(Arguments... arguments) const {
    if (!HasTool() || functions[module][id] == nullptr) return Result();
    return reinterpret_cast<Result (*)(Arguments...)>(functions[module][id])(arguments...);
  }
};

}  // namespace npusan::mstx_client

#define NPUSAN_MSTX(module, id, Result, name, parameters, arguments)                      \
  [[gnu::always_inline, gnu::artificial]] inline Result name parameters {                 \
    return npusan::mstx_client::Entry<Result>{npusan::mstx_client::module, id} arguments; \
  }

// clang-format off
NPUSAN_MSTX(kCore, 1, void, mstxMarkA, (const char* message, aclrtStream stream), (message, stream))
NPUSAN_MSTX(kCore, 2, mstxRangeId, mstxRangeStartA, (const char* message, aclrtStream stream),
    (message, stream))
NPUSAN_MSTX(kCore, 3, void, mstxRangeEnd, (mstxRangeId range), (range))
NPUSAN_MSTX(kCore, 4, void, mstxGetToolId, (uint64_t* tool), (tool))
NPUSAN_MSTX(kDomain, 1, mstxDomainHandle_t, mstxDomainCreateA, (const char* name), (name))
NPUSAN_MSTX(kDomain, 2, void, mstxDomainDestroy, (mstxDomainHandle_t domain), (domain))
NPUSAN_MSTX(kDomain, 3, void, mstxDomainMarkA,
    (mstxDomainHandle_t domain, const char* message, aclrtStream stream), (domain, message, stream))
NPUSAN_MSTX(kDomain, 4, mstxRangeId, mstxDomainRangeStartA,
    (mstxDomainHandle_t domain, const char* message, aclrtStream stream), (domain, message, stream))
NPUSAN_MSTX(kDomain, 5, void, mstxDomainRangeEnd, (mstxDomainHandle_t domain, mstxRangeId range),
    (domain, range))
NPUSAN_MSTX(kMemory, 1, mstxMemHeapHandle_t, mstxMemHeapRegister,
    (mstxDomainHandle_t domain, const mstxMemHeapDesc_t* heap), (domain, heap))
NPUSAN_MSTX(kMemory, 2, void, mstxMemHeapUnregister,
    (mstxDomainHandle_t domain, mstxMemHeapHandle_t heap), (domain, heap))
NPUSAN_MSTX(kMemory, 3, void, mstxMemRegionsRegister,
    (mstxDomainHandle_t domain, const mstxMemRegionsRegisterBatch_t* batch), (domain, batch))
NPUSAN_MSTX(kMemory, 4, void, mstxMemRegionsUnregister,
    (mstxDomainHandle_t domain, const mstxMemRegionsUnregisterBatch_t* batch), (domain, batch))
NPUSAN_MSTX(kMemory, 5, void, mstxMemPermissionsAssign,
    (mstxDomainHandle_t domain, const mstxMemPermissionsAssignBatch_t* batch), (domain, batch))
// clang-format on

#undef NPUSAN_MSTX
